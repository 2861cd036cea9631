import { styleText } from 'node:util';
import type { createLogUpdate } from 'log-update';
import { statusLines, taskLine, type Canvas, type FinishedTask } from './progress-lines.js';
import { Tally, type RunSoFar } from './tally.js';
import { plain } from '../../../agent/text/plain.js';

const REDRAW_MS = 200;
/** The report has the rest. */
const MAX_WARNINGS = 10;

export interface Progress {
  taskFinished(task: FinishedTask): void;
  setRunning(count: number): void;
  /** Prints a message that stays on the screen. */
  note(text: string): void;
  /** Removes the live display, so that the caller can print again. */
  close(): void;
}

const LOG: Canvas = { columns: Infinity, paint: (_, text) => text };

function plainProgress(stream: NodeJS.WriteStream, tally: Tally): Progress {
  return {
    taskFinished(task) {
      tally.add(task);
      stream.write(`${taskLine(task, tally, LOG)}\n`);
    },
    setRunning() {},
    note: (text) => void stream.write(`${plain(text)}\n`),
    close() {},
  };
}

function canvasOf(stream: NodeJS.WriteStream): Canvas {
  const paint: Canvas['paint'] = (colour, text) => styleText(colour, text, { stream });
  // Some terminals wrap as soon as the last column is written.
  return { columns: stream.columns - 1, paint };
}

function liveProgress(stream: NodeJS.WriteStream, tally: Tally): Progress {
  const startedAt = performance.now();
  let status: ReturnType<typeof createLogUpdate> | undefined;
  let unprinted: string[] = [];
  let isClosed = false;

  function draw(): void {
    if (unprinted.length > 0) {
      status?.clear();
      stream.write(`${unprinted.join('\n')}\n`);
      unprinted = [];
    }
    if (isClosed) return;
    const elapsedSeconds = (performance.now() - startedAt) / 1000;
    status?.(statusLines(tally, elapsedSeconds, canvasOf(stream)).join('\n'));
  }

  const timer = setInterval(draw, REDRAW_MS).unref();
  void import('log-update').then(({ createLogUpdate }) => {
    if (isClosed) return;
    // Hiding the cursor would install signal handlers, and `kill -9` would leave it hidden.
    status = createLogUpdate(stream, { showCursor: true });
    draw();
  });

  return {
    taskFinished(task) {
      tally.add(task);
      unprinted.push(taskLine(task, tally, canvasOf(stream)));
      if (isClosed) draw();
    },
    setRunning(count) {
      tally.running = count;
    },
    note(text) {
      unprinted.push(plain(text));
      draw();
    },
    close() {
      isClosed = true;
      clearInterval(timer);
      status?.clear();
      status = undefined;
      draw();
    },
  };
}

/** A live display on a terminal, and one plain line a task anywhere else. */
export function showProgress(stream: NodeJS.WriteStream, run: RunSoFar): Progress {
  const canRedraw = stream.isTTY && stream.columns > 0 && process.env.TERM !== 'dumb';
  const tally = new Tally(run);
  return withWarnings(canRedraw ? liveProgress(stream, tally) : plainProgress(stream, tally));
}

/** Each is shown when it first comes, while there is still time to stop the run and mend it. */
function withWarnings(progress: Progress): Progress {
  const shown = new Set<string>();
  return {
    ...progress,
    taskFinished(task) {
      progress.taskFinished(task);
      for (const warning of task.warnings ?? []) {
        if (shown.has(warning) || shown.size >= MAX_WARNINGS) continue;
        shown.add(warning);
        progress.note(`Warning: ${warning}`);
      }
    },
  };
}
