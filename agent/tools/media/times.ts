import { ToolError } from '../tool.js';

const MAX_FRAMES = 8;
const CLOCK = /^(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,6}(?:\.\d+)?)$/;
const UNITS =
  /^(?=\d)(?:(\d{1,3}) ?h(?:ours?)? ?)?(?:(\d{1,4}) ?m(?:ins?|inutes?)? ?)?(?:(\d{1,6}(?:\.\d+)?) ?s(?:ecs?|econds?)?)?$/i;
const LIST_ITEM = /[^,;，、[\]"']+/g;

/** Reads `90`, `1:30`, `0:01:30`, `1m30s` and `1 min 30 s`. */
export function secondsOf(text: string): number {
  const match = CLOCK.exec(text.trim()) ?? UNITS.exec(text.trim());
  if (!match) throw new ToolError(`"${text}" is not a time. Write it as 90 or 1:30.`);
  const [, hours = 0, minutes = 0, seconds = 0] = match;
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
}

export function timesOf(list: string): number[] {
  const items = (list.match(LIST_ITEM) ?? []).map((item) => item.trim()).filter(Boolean);
  // A space parts two times, unless it lies within one.
  const written = items.flatMap((item) => (UNITS.test(item) ? [item] : item.split(/\s+/)));
  const times = written.length > 0 ? written.map(secondsOf) : [0];
  if (times.length > MAX_FRAMES) {
    throw new ToolError(`Ask for at most ${MAX_FRAMES} times at once.`);
  }
  return times;
}

/** Such as `1:30`, `1:30.5` or `2:01:30`. */
export function clockOf(seconds: number): string {
  const ms = Math.round(seconds * 1000);
  const hours = Math.floor(ms / 3_600_000);
  const minutes = Math.floor(ms / 60_000) % 60;
  const rest = (ms % 60_000) / 1000;
  const start = hours > 0 ? `${hours}:${String(minutes).padStart(2, '0')}` : minutes;
  return `${start}:${rest < 10 ? '0' : ''}${rest}`;
}
