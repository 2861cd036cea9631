import type { ContextOverflowError } from '../model/errors.js';
import type { AssistantMessage, Message } from '../model/model.js';

/** On the low side, so that a view which fits by this measure fits in tokens. */
const CHARS_PER_TOKEN = 3;

/** The share of a window that the view may fill. Tool schemas and the reply need the rest. */
const WINDOW_SHARE = 0.8;

/** A view that has to shrink shrinks well, so that the prompt's prefix then holds for a while. */
const SHRINK_TO_SHARE = 0.75;

const MIN_RESULT_CHARS = 300;
const SHORTENED =
  '\n[Shortened to fit the context. Call the tool again, for a smaller part, to see more.]';

type ResultMessage = Extract<Message, { role: 'tool' }>;

/** A reply and its results are kept or dropped together, as providers demand. */
interface Turn {
  reply: AssistantMessage;
  results: ResultMessage[];
}

/** What the model sees of a conversation. It only grows at its end, until it has to shrink. */
export class View {
  private readonly turns: Turn[] = [];
  private readonly incomplete = new Set<string>();
  private chars: number;
  private maxChars: number;

  constructor(
    private readonly opening: Message[],
    windowTokens: number | null,
  ) {
    this.chars = charsOf(opening);
    this.maxChars = windowTokens === null ? Infinity : charsWithin(windowTokens);
  }

  add(reply: AssistantMessage, texts: string[]): void {
    const results = reply.calls.map((call, index): ResultMessage => ({
      role: 'tool',
      callId: call.id,
      text: texts[index] ?? '',
    }));
    this.turns.push({ reply, results });
    this.chars += charsOf([reply, ...results]);
    if (this.chars > this.maxChars) this.shrinkTo(this.maxChars * SHRINK_TO_SHARE);
  }

  messages(note?: string): Message[] {
    const messages = [...this.opening];
    for (const { reply, results } of this.turns) messages.push(reply, ...results);
    if (note !== undefined) messages.push({ role: 'user', text: note });
    return messages;
  }

  /** False once a call's result has been shortened or dropped. */
  holdsWhole(callId: string): boolean {
    return !this.incomplete.has(callId);
  }

  /** The size to try after the provider refused the present one. */
  limitAfter({ tokens: { window, prompt } }: ContextOverflowError): number {
    const smaller = this.chars * SHRINK_TO_SHARE;
    if (!window) return Math.floor(smaller);
    const fitting = prompt ? (this.chars * WINDOW_SHARE * window) / prompt : charsWithin(window);
    return Math.floor(Math.min(smaller, fitting));
  }

  /** Keeps to `maxChars` from now on. Returns false if nothing was left to remove. */
  limitTo(maxChars: number): boolean {
    const before = this.chars;
    this.maxChars = maxChars;
    this.shrinkTo(maxChars);
    return this.chars < before;
  }

  /** Shortens old results, then the latest ones, and only then drops turns. */
  private shrinkTo(target: number): void {
    const before = this.chars;
    for (const turn of this.turns) {
      if (this.chars <= target) return;
      const kept = charsOf(turn.results) - (this.chars - target);
      const each = Math.floor(kept / turn.results.length) - SHORTENED.length;
      turn.results = turn.results.map((result) =>
        this.shorten(result, Math.max(each, MIN_RESULT_CHARS)),
      );
    }
    // The latest turn goes last of all: without it, the model would make the same call again.
    while (this.chars > target && (this.turns.length > 1 || this.chars === before)) {
      const oldest = this.turns.shift();
      if (!oldest) return;
      this.chars -= charsOf([oldest.reply, ...oldest.results]);
      for (const { callId } of oldest.results) this.incomplete.add(callId);
    }
  }

  private shorten(result: ResultMessage, keptChars: number): ResultMessage {
    if (result.text.length <= keptChars + SHORTENED.length) return result;
    const text = result.text.slice(0, keptChars).toWellFormed() + SHORTENED;
    this.chars -= result.text.length - text.length;
    this.incomplete.add(result.callId);
    return { ...result, text };
  }
}

function charsWithin(windowTokens: number): number {
  return windowTokens * WINDOW_SHARE * CHARS_PER_TOKEN;
}

function charsOf(messages: Message[]): number {
  let chars = 0;
  for (const message of messages) {
    chars += message.text.length;
    if (message.role !== 'assistant') continue;
    chars += message.extra?.length ?? 0;
    for (const call of message.calls) chars += call.name.length + call.arguments.length;
  }
  return chars;
}
