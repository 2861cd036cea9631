import { constants } from 'node:os';
import { withoutMiddle } from '../../text/clip.js';
import { ProgramError, ToolError } from '../tool.js';
import type { LimitName, Outcome } from './interpreter.js';
import { type Limits, MEBIBYTE } from './sandbox.js';

const NO_OUTPUT = 'The code ran and printed nothing. Use print() to see a value.';

/** It opens the result of the first call after a loss, or ends that of the call that caused one. */
export const VARIABLES_LOST =
  '[Python was restarted, and all earlier variables and imports were lost. Workspace files remain.]';

/** Gives what the model sees of a run that went well, and throws what it sees of any other. */
export function resultOf(
  { output, ending }: Outcome,
  limits: Limits,
  { ifSilent = NO_OUTPUT, before = '', after = '' } = {},
): string {
  const shown = headAndTail(output.trimEnd(), limits.shownChars);
  const told = (...lines: string[]): string => [before, ...lines, after].filter(Boolean).join('\n');
  const failure = (reason: string): ProgramError =>
    new ProgramError(shown ? told(reason, shown) : told(`${reason} It printed nothing.`));

  switch (ending.kind) {
    case 'broken':
      // First, since a long error is cut short.
      throw new ToolError(`${before || after}\nThe sandbox failed: ${ending.cause}`.trim());
    case 'limit':
      throw failure(explain(ending.limit, limits));
    case 'signal':
      throw failure(`The code was killed by ${signalName(ending.number)}.`);
    case 'exit': {
      if (ending.number === 0) return told(shown || ifSilent);
      const limit = limitBehind(shown);
      throw failure(
        limit ? explain(limit, limits) : `The code exited with status ${ending.number}.`,
      );
    }
  }
}

/** The system enforces some limits by refusing a request, which Python raises as an error. */
function limitBehind(output: string): 'memory' | 'file' | 'disk' | undefined {
  const lastLine = output.slice(output.lastIndexOf('\n') + 1);
  if (/MemoryError\b|Cannot allocate memory/.test(lastLine)) return 'memory';
  if (lastLine.includes('File too large')) return 'file';
  if (lastLine.includes('No space left on device')) return 'disk';
  return undefined;
}

function explain(limit: LimitName | 'file', limits: Limits): string {
  const size = (bytes: number): string => `${bytes / MEBIBYTE} MiB`;
  switch (limit) {
    case 'time': {
      const { seconds, maxSeconds } = limits;
      const more = seconds < maxSeconds ? `, or give a timeout of up to ${maxSeconds}` : '';
      return `The code timed out at the time limit of ${seconds} s. Do less in one call${more}.`;
    }
    case 'memory':
      return `The code reached the memory limit of ${size(limits.memoryBytes)}. Work in pieces.`;
    case 'processes':
      return `The code reached the limit of ${limits.processes} processes.`;
    case 'output':
      return `The code reached the output limit of ${size(limits.outputBytes)}. Print less.`;
    case 'file':
      return `The code reached the file size limit of ${size(limits.fileBytes)}.`;
    case 'workspace':
      return 'The code was stopped, since the workspace is full. Write less, or delete files first.';
    case 'disk':
      return `The code ran out of space. The limit for /tmp is ${size(limits.tmpBytes)}.`;
  }
}

export function headAndTail(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text.toWellFormed();
  const half = Math.floor(maxChars / 2);
  const gap = `[${text.length - 2 * half} characters left out. Print less, or write to a file.]`;
  return withoutMiddle(text, half, `\n${gap}\n`);
}

function signalName(number: number): string {
  const known = Object.entries(constants.signals).find(([, value]) => value === number);
  return known?.[0] ?? `signal ${number}`;
}
