// An ESLint rule: imports point down the layers, and no folders import each other, at any depth.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import ts from 'typescript';

/** Each relative import of a file, lazy and type-only ones too. Paths start at the project's root. */
function importsOf(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName, pos }) => ({
      target: posix.join(posix.dirname(file), fileName).replace(/\.js$/, '.ts'),
      index: pos,
    }));
}

/** The two children of the deepest folder that holds both files. Each is a folder or a file. */
function siblingsOf(from, to) {
  const [left, right] = [from.split('/'), to.split('/')];
  const depth = left.findIndex((name, index) => name !== right[index]) + 1;
  return [left, right].map((names) => names.slice(0, depth).join('/'));
}

/** Maps each folder or file to the siblings that it imports. */
function readGraph(root, layers) {
  const graph = new Map();
  for (const top of new Set(layers.map((layer) => layer.split('/')[0]))) {
    for (const name of readdirSync(join(root, top), { recursive: true })) {
      if (!name.endsWith('.ts')) continue;
      const file = [top, ...name.split(sep)].join('/');
      for (const { target } of importsOf(file, readFileSync(join(root, file), 'utf8'))) {
        const [from, to] = siblingsOf(file, target);
        graph.set(from, (graph.get(from) ?? new Set()).add(to));
      }
    }
  }
  return graph;
}

const graphs = new Map();

function graphOf(root, layers) {
  if (!graphs.has(root)) graphs.set(root, readGraph(root, layers));
  return graphs.get(root);
}

/** The shortest chain of imports from one sibling to another, if there is one. */
function chainBetween(graph, start, end) {
  const chains = new Map([[start, [start]]]);
  for (const [node, chain] of chains) {
    for (const next of graph.get(node) ?? []) {
      if (!chains.has(next)) chains.set(next, [...chain, next]);
    }
  }
  return chains.get(end);
}

function faultOf(file, target, layers, graph) {
  const layerOf = (path) => layers.findIndex((layer) => path.startsWith(`${layer}/`));
  const [own, other] = [layerOf(file), layerOf(target)];
  if (own >= 0 && other > own) return `${layers[own]}/ must not import ${layers[other]}/.`;
  const [from, to] = siblingsOf(file, target);
  // A cycle is reported at its imports to and from a folder. Files alone may form one.
  if (from === file && to === target) return undefined;
  const back = chainBetween(graph, to, from);
  return back && `This import closes a cycle: ${[from, ...back].join(' -> ')}.`;
}

/** Its options are the layers, lowest first. */
export const importOrder = {
  meta: { type: 'problem', schema: { type: 'array', items: { type: 'string' } } },
  create: ({ cwd, filename, options: layers, sourceCode, report }) => ({
    Program() {
      const file = relative(cwd, filename).replaceAll(sep, '/');
      for (const { target, index } of importsOf(file, sourceCode.text)) {
        const message = faultOf(file, target, layers, graphOf(cwd, layers));
        if (message) report({ loc: sourceCode.getLocFromIndex(index), message });
      }
    },
  }),
};
