import { OPENING_TAG, readContent } from '../mend/content.js';
import { MARKER } from '../mend/written-calls.js';
import type { ModelRequest } from '../model.js';

/** What follows one of these may prove to be reasoning or a call, so it waits for the whole reply. */
const DOUBTFUL = new RegExp(
  [
    `(?<!\`)(?:${OPENING_TAG.source}|${MARKER.source}|<[|｜])`,
    /^(?:```\w{0,9}\s)?\[?\s?\{\s{0,9}"(?:name|tool\w{0,9}|function\w{0,9}|action)"/.source,
  ].join('|'),
  'im',
);

/** An opener this near the end may be the start of something doubtful. */
const UNDECIDED_CHARS = 24;
const OPENER = /[<[{`◁]/;
/** The first half of a character whose second is still to come reads as this. */
const HALF_CHARACTER = /\uFFFD$/;

/** The part of an unfinished message's content that can be shown. */
export function safeStartOf(content: unknown): string {
  const { text } = readContent(content);
  const sure = text.slice(0, DOUBTFUL.exec(text)?.index);
  const tail = sure.slice(-UNDECIDED_CHARS);
  const held = tail.length - (OPENER.exec(tail)?.index ?? tail.length);
  return sure.slice(0, sure.length - held).replace(HALF_CHARACTER, '');
}

/** What a listener has been shown of one reply, through all its attempts. */
export class Shown {
  #text = '';

  constructor(private readonly listener: Pick<ModelRequest, 'onText' | 'onTakeBack'>) {}

  get text(): string {
    return this.#text;
  }

  /** A retry that begins with the same words goes on where the last attempt broke off. */
  extendTo(start: string): void {
    if (!this.#text.startsWith(start.trim())) this.become(start);
  }

  become(whole: string): void {
    const text = whole.trim();
    if (!text.startsWith(this.#text)) {
      this.listener.onTakeBack?.();
      this.#text = '';
    }
    if (text !== this.#text) this.listener.onText?.(text.slice(this.#text.length));
    this.#text = text;
  }
}
