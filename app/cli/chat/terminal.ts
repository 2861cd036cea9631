import { createInterface, type ReadLineOptions } from 'node:readline';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { plain } from '../../../agent/text/plain.js';
import { Keyboard, type Hooks, type Stroke } from './keyboard.js';

const PROMPT = '> ';
const CONTINUATION_PROMPT = '… ';
const HISTORY_SIZE = 500;
const MAX_INLINE_CHARS = 500;
const STAND_IN = /\[text #(\d+), \d+ lines?\]/g;

/** Ctrl-C on a line, which may have had text on it. */
interface Interrupted {
  hadText: boolean;
}

interface Question<Answer> {
  preface: string;
  prompt: string;
  /** By what is typed, in lower case. */
  answers: ReadonlyMap<string, Answer>;
}

export function isInteractive(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Reads messages and answers from a person, with Node's own line editor. */
export class Terminal {
  private readonly keyboard: Keyboard;
  /** Newest first. The editor adds to it. */
  private readonly history: string[] = [];
  /** The editor holds one line, so a longer text has a stand-in there. */
  private readonly texts: string[] = [];

  constructor(private readonly on: Hooks) {
    this.keyboard = new Keyboard(on);
  }

  /** Earlier messages for the up arrow, oldest first. */
  remember(messages: string[]): void {
    for (const message of messages) this.history.unshift(this.inOneLine(message));
  }

  /** Undefined after Ctrl-D, or two Ctrl-Cs on an empty line. */
  async readMessage(commands: string[], signal: AbortSignal): Promise<string | undefined> {
    const completer = (line: string): [string[], string] => [
      commands.filter((command) => line !== '' && command.startsWith(line)),
      line,
    ];
    let lines: string[] = [];
    let isWarned = false;
    for (;;) {
      const prompt = lines.length > 0 ? CONTINUATION_PROMPT : PROMPT;
      const { history } = this;
      const line = await this.edit({ prompt, history, completer }, { signal, isFresh: false });
      if (line === undefined) return undefined;
      if (typeof line !== 'string') {
        const isIdle: boolean = !line.hadText && lines.length === 0;
        if (isIdle && isWarned) return undefined;
        if (isIdle) process.stderr.write('Press Ctrl-C again, or Ctrl-D, to leave.\n');
        [lines, isWarned] = [[], isIdle];
      } else if (line.endsWith('\\')) lines.push(line.slice(0, -1));
      else return this.whole([...lines, line].join('\n'));
    }
  }

  /**
   * An answer that was typed, and not pasted, after the question was shown. The question waits for
   * a pause in the typing. Undefined once `signal` aborts, or after Ctrl-D.
   */
  async readAnswer<Answer>(
    { preface, prompt, answers }: Question<Answer>,
    signal: AbortSignal,
  ): Promise<Answer | undefined> {
    const { typedAhead } = this.keyboard;
    for (let tries = 1; ; tries++) {
      await this.keyboard.quiet(signal);
      if (tries === 1) process.stderr.write(`${plain(preface)}\n`);
      const waiting = typedAhead.length;
      const line = await this.edit({ prompt }, { signal, isFresh: true });
      if (line === undefined) return undefined;
      if (typeof line !== 'string') {
        this.on.interrupt();
        continue;
      }
      // A terminal that does not mark pastes gives them away by what follows the line at once.
      await nextTurn();
      const answer = answers.get(line.trim().toLowerCase());
      if (answer !== undefined && typedAhead.length === waiting) return answer;
    }
  }

  close(): void {
    this.keyboard.close();
  }

  private edit(
    options: Pick<ReadLineOptions, 'prompt' | 'history' | 'completer'>,
    { signal, isFresh }: { signal: AbortSignal; isFresh: boolean },
  ): Promise<string | Interrupted | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const { keyboard } = this;
    const output = process.stderr;
    // The keyboard feeds it, so its own input stays empty.
    const streams = { input: new PassThrough(), output, terminal: true };
    const editor = createInterface({ ...options, ...streams, historySize: HISTORY_SIZE });

    return new Promise((resolve) => {
      function end(result?: string | Interrupted): void {
        keyboard.listener = undefined;
        signal.removeEventListener('abort', leave);
        editor.off('close', leave).close();
        if (typeof result !== 'string') output.write('\n');
        resolve(result);
      }
      const leave = (): void => end();
      signal.addEventListener('abort', leave);
      editor.on('line', end).on('close', leave);
      editor.on('SIGINT', () => end({ hadText: editor.line !== '' }));
      editor.prompt();

      const listener = (stroke: Stroke): void => {
        if ('key' in stroke) editor.write(stroke.text ?? '', stroke.key);
        else if (isFresh) keyboard.typedAhead.push(stroke);
        else editor.write(this.inOneLine(stroke.pasted));
      };
      keyboard.listener = listener;
      while (!isFresh && keyboard.listener === listener && keyboard.typedAhead.length > 0) {
        listener(keyboard.typedAhead.shift() as Stroke);
      }
    });
  }

  private inOneLine(text: string): string {
    const isSimple =
      text.length <= MAX_INLINE_CHARS && !/[\n\t]/.test(text) && plain(text) === text;
    if (isSimple) return text;
    const lines = text.trimEnd().split('\n').length;
    return `[text #${this.texts.push(text)}, ${lines} line${lines === 1 ? '' : 's'}]`;
  }

  private whole(line: string): string {
    return line.replace(STAND_IN, (standIn, number) => this.texts[Number(number) - 1] ?? standIn);
  }
}
