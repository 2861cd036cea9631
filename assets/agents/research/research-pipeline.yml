description: Runs a whole study in turn. Reads a paper, reproduces it, experiments, and writes the notes.
tags: [research, pipeline]
type: chain
chain:
  steps: [paper-reader, code-reproducer, experimenter, lab-notebook]
  pass: all
  onFailure: continue
