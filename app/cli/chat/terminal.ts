import { createInterface, emitKeypressEvents, type Key, type ReadLineOptions } from 'node:readline';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { plain } from '../../../agent/text/plain.js';
import { stopJob } from '../../../runtime/store/job-control.js';

/** The terminal then marks where pasted text starts and ends. */
const MARK_PASTES = { on: '\x1b[?2004h', off: '\x1b[?2004l' };
/** Longer than the gaps in anyone's typing. */
const QUIET_MS = 700;
/** Enough to read what the terminal has already buffered. */
const DRAIN_MS = 50;
const PROMPT = '> ';
const CONTINUATION_PROMPT = '… ';
const HISTORY_SIZE = 500;
const MAX_INLINE_CHARS = 500;
const PLACEHOLDER = /\[text #(\d+), \d+ lines?\]/g;

interface Hooks {
  /** Ctrl-C, while no line is being read. */
  interrupt: () => void;
  hangUp: () => void;
}

type Keystroke = { key: Key; text: string | undefined } | { pasted: string };

/** The keys of a terminal in raw mode. What nobody is listening for is kept, in order. */
class Keyboard {
  readonly typedAhead: Keystroke[] = [];
  listener: ((keystroke: Keystroke) => void) | undefined;
  private paste: string | undefined;
  private lastKey: Key | undefined;
  private lastKeyAt = -Infinity;

  constructor(private readonly on: Hooks) {
    emitKeypressEvents(process.stdin);
    process.stdin.on('keypress', this.onKeypress).on('end', on.hangUp).on('error', on.hangUp);
    process.on('exit', this.release);
    this.take();
  }

  /** Resolves once nothing has been typed or pasted for a while. */
  async quiet(signal: AbortSignal): Promise<void> {
    const isQuiet = (): boolean =>
      this.paste === undefined && performance.now() - this.lastKeyAt >= QUIET_MS;
    do await delay(DRAIN_MS);
    while (!isQuiet() && !signal.aborted);
  }

  close(): void {
    process.stdin.off('keypress', this.onKeypress).pause();
    process.off('exit', this.release);
    this.release();
  }

  private take(): void {
    process.stdin.setRawMode(true).resume();
    process.stderr.write(MARK_PASTES.on);
  }

  private readonly release = (): void => {
    process.stderr.write(MARK_PASTES.off);
    process.stdin.setRawMode(false);
  };

  private readonly onKeypress = (text: string | undefined, key: Key): void => {
    const isEndOfCrlf = key.name === 'enter' && this.lastKey?.name === 'return';
    this.lastKey = key;
    this.lastKeyAt = performance.now();
    if (isEndOfCrlf) return;
    if (key.name === 'paste-start') this.paste ??= '';
    else if (key.name === 'paste-end') this.endPaste();
    else if (this.paste !== undefined) this.paste += key.sequence ?? '';
    else if (key.ctrl && key.name === 'z') void this.stop();
    else if (key.ctrl && key.name === 'c') this.interrupt({ key, text });
    else this.pass({ key, text });
  };

  private endPaste(): void {
    const pasted = this.paste?.replaceAll('\r', '\n');
    this.paste = undefined;
    if (pasted) this.pass({ pasted });
  }

  private pass(keystroke: Keystroke): void {
    if (this.listener) this.listener(keystroke);
    else this.typedAhead.push(keystroke);
  }

  private interrupt(keystroke: Keystroke): void {
    this.typedAhead.length = 0;
    if (this.listener) this.listener(keystroke);
    else this.on.interrupt();
  }

  /** Raw mode leaves Ctrl-Z to the program. */
  private async stop(): Promise<void> {
    this.release();
    await stopJob(0);
    this.take();
  }
}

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
  /** The editor holds one line, so a longer text has a placeholder there. */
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
      else return this.expandPlaceholders([...lines, line].join('\n'));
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

      const listener = (keystroke: Keystroke): void => {
        if ('key' in keystroke) editor.write(keystroke.text ?? '', keystroke.key);
        else if (isFresh) keyboard.typedAhead.push(keystroke);
        else editor.write(this.inOneLine(keystroke.pasted));
      };
      keyboard.listener = listener;
      while (!isFresh && keyboard.listener === listener && keyboard.typedAhead.length > 0) {
        listener(keyboard.typedAhead.shift() as Keystroke);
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

  private expandPlaceholders(line: string): string {
    return line.replace(
      PLACEHOLDER,
      (placeholder, number) => this.texts[Number(number) - 1] ?? placeholder,
    );
  }
}
