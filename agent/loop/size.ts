import type { TurnRecord } from '../../protocol/team.js';
import type { Message } from '../model/model.js';

/** On the low side, so that a prompt which fits by this measure fits in tokens. */
const BYTES_PER_TOKEN = 3;

/** The share of a window that a prompt may fill. The reply needs the rest. */
export const WINDOW_SHARE = 0.8;

/** Every call pays for the whole view, and models attend less well to a very long one. */
const MAX_CONTEXT_BUDGET_BYTES = 300_000;

/** The field names and brackets around a message or a call. */
const FRAME_BYTES = 64;

/** As in `\u001b`. */
const MAX_BYTES_A_CHAR = 6;

const CUT = '…';

export function bytesWithin(windowTokens: number | null): number {
  return windowTokens === null ? Infinity : windowTokens * WINDOW_SHARE * BYTES_PER_TOKEN;
}

/** A quarter of the window, if that is known and more than `leastBytes`. */
export function contextBudgetFor(windowTokens: number | null, leastBytes: number): number {
  const quarter = Math.floor(((windowTokens ?? 0) * BYTES_PER_TOKEN) / 4);
  return Math.max(leastBytes, Math.min(quarter, MAX_CONTEXT_BUDGET_BYTES));
}

/** As a request carries it: UTF-8, with JSON's escapes. */
export function wireBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function bytesOf(messages: readonly Message[]): number {
  let bytes = 0;
  for (const message of messages) {
    bytes += FRAME_BYTES + wireBytes(message.text);
    if (message.role === 'tool') bytes += message.callId.length;
    if (message.role !== 'assistant') continue;
    bytes += message.extra?.length ?? 0;
    for (const call of message.calls) bytes += FRAME_BYTES / 2 + wireBytes(call);
  }
  return bytes;
}

/** The longest start of a text, or nearly, that takes no more than `maxBytes`. */
export function startWithin(text: string, maxBytes: number): string {
  let start = text.slice(0, Math.max(0, maxBytes));
  while (start !== '' && (start.length + 1) * MAX_BYTES_A_CHAR > maxBytes) {
    const bytes = wireBytes(start);
    if (bytes <= maxBytes) break;
    start = start.slice(0, Math.floor((start.length * maxBytes) / bytes));
  }
  return start.isWellFormed() ? start : start.toWellFormed().replace(/\uFFFD$/, '');
}

export function cutTo(text: string, maxBytes: number): string {
  const start = startWithin(text, maxBytes);
  return start.length < text.length ? start + CUT : start;
}

/** Cuts the longest texts first, and only as far as `maxBytes` demands. */
export function turnsWithin(turns: readonly TurnRecord[], maxBytes: number): TurnRecord[] {
  const calls = turns.flatMap((turn) => turn.calls);
  const texts = [
    ...turns.map(({ said }) => said),
    ...calls.flatMap((c) => [c.arguments, c.result]),
  ];
  const total = maxBytes - calls.length * 2 * FRAME_BYTES;
  const each = total === Infinity ? total : fairShare(texts.map(wireBytes), total);
  return turns.map((turn) => ({
    said: cutTo(turn.said, each),
    calls: turn.calls.map((call) => ({
      ...call,
      arguments: cutTo(call.arguments, each),
      result: cutTo(call.result, each),
    })),
  }));
}

/** The highest cap on each size that keeps their sum within `total`. */
function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return Infinity;
}
