import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Notification } from '../../protocol/organiser/records.js';
import type { Machine } from '../../agent/tools/assistant-context.js';
import { findProgram } from '../../agent/tools/find-program.js';
import { oneLine } from '../../agent/text/one-line.js';

const TIME_LIMIT_MS = 3000;
const MAX_TITLE_CHARS = 100;
const MAX_TEXT_CHARS = 400;

const APPLE_SCRIPT = [
  'on run argv',
  'display notification (item 2 of argv) with title (item 1 of argv)',
  'end run',
];

/** Each notifier's arguments. The text is never part of a script. */
const NOTIFIERS: Record<string, (title: string, text: string) => string[]> = {
  osascript: (title, text) => [...APPLE_SCRIPT.flatMap((line) => ['-e', line]), '--', title, text],
  'notify-send': (title, text) => ['--app-name=Lilith', '--', title, withoutMarkup(text)],
};

/** notify-send reads backslash escapes in the body, and the desktop then reads it as markup. */
function withoutMarkup(text: string): string {
  return text
    .replaceAll('\\', '\\\\')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
}

/** Resolves to whether it was shown. */
export async function showOnDesktop(
  { title, text }: Pick<Notification, 'title' | 'text'>,
  environment: Machine['environment'],
): Promise<boolean> {
  for (const [name, argumentsFor] of Object.entries(NOTIFIERS)) {
    const program = findProgram(name, environment.PATH ?? '');
    if (!program) continue;
    const args = argumentsFor(oneLine(title, MAX_TITLE_CHARS), oneLine(text, MAX_TEXT_CHARS));
    const options = { env: environment, timeout: TIME_LIMIT_MS, killSignal: 'SIGKILL' } as const;
    return promisify(execFile)(program, args, options).then(
      () => true,
      () => false,
    );
  }
  return false;
}
