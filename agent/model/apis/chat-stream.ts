import { fieldsOf, isFields, listOf, stringOf, tryParse, type Fields } from '../json.js';
import { MAX_CALLS } from '../repair/calls.js';
import type { Draft } from './api.js';

/** Texts under these names come in pieces. Any other, such as a role or an id, is repeated whole. */
const IN_PIECES = /content|reason(?!$)|think|thought$|refusal|text|summary|arguments/;

export class ChatDraft implements Draft {
  #rest: Fields = {};
  #isDone = false;
  /** By index, since the pieces of several choices come interleaved. */
  readonly #choices = new Map<unknown, Choice>();

  get content(): unknown {
    return this.#choices.get(0)?.message.content;
  }

  /** Some gateways give no `finish_reason`. Usage and then `[DONE]` show as well that all came. */
  get state(): Draft['state'] {
    const hasFinish = [...this.#choices.values()].some(({ finish }) => finish !== '');
    return hasFinish || (this.#isDone && this.#rest.usage) ? 'finished' : 'open';
  }

  add({ choices, ...rest }: Fields): void {
    this.#rest = merged(this.#rest, rest);
    for (const piece of listOf(choices).map(fieldsOf)) {
      const index = piece.index ?? 0;
      const choice = this.#choices.get(index) ?? new Choice();
      if (this.#choices.size < MAX_CALLS) this.#choices.set(index, choice);
      choice.add(piece);
      // Moonshot counts here.
      if (piece.usage) this.#rest.usage = piece.usage;
    }
  }

  end(): void {
    this.#isDone = true;
  }

  body(): Fields {
    const inOrder = [...this.#choices].sort(([left], [right]) => Number(left) - Number(right));
    return { ...this.#rest, choices: inOrder.map(([, choice]) => choice.whole()) };
  }
}

class Choice {
  message: Fields = {};
  finish = '';
  readonly #calls: Fields[] = [];

  add(piece: Fields): void {
    const { tool_calls: fragments, ...delta } = this.#deltaIn(piece);
    this.message = merged(this.message, delta);
    for (const fragment of listOf(fragments).filter(isFields)) this.#addToCall(fragment);
    this.finish = stringOf(piece.finish_reason) || this.finish;
  }

  whole(): Fields {
    return { message: { ...this.message, tool_calls: this.#calls }, finish_reason: this.finish };
  }

  /** Some servers send a whole message, either in place of the pieces or again after them. */
  #deltaIn({ delta, message }: Fields): Fields {
    const isBlank = !this.message.content && this.#calls.length === 0;
    return fieldsOf(delta ?? (isBlank ? message : undefined));
  }

  #addToCall(fragment: Fields): void {
    const position = this.#callContinuedBy(fragment);
    const call = this.#calls[position];
    if (!call) {
      if (this.#calls.length <= MAX_CALLS) this.#calls.push(fragment);
      return;
    }
    const before = fieldsOf(call.function);
    // Some gateways open every call with empty arguments.
    if (before.arguments === '{}' && fieldsOf(fragment.function).arguments) before.arguments = '';
    this.#calls[position] = { ...merged(call, fragment), id: call.id || fragment.id };
  }

  /** Gemini leaves indexes out and Ollama has made them all 0, so an index alone decides nothing. */
  #callContinuedBy(fragment: Fields): number {
    const calls = this.#calls;
    const { name, arguments: args } = fieldsOf(fragment.function);
    const byId = calls.findLastIndex(({ id }) => !!id && id === fragment.id);
    const byIndex = calls.findLastIndex(({ index }) => index === fragment.index);
    const isNumbered = typeof fragment.index === 'number';
    const position = isNumbered && (byId < 0 || byIndex >= 0 || name) ? byIndex : byId;
    const known = position >= 0 || isNumbered ? position : calls.length - 1;
    if (!name) return known >= 0 || fragment.id ? known : calls.length - 1;

    const call = calls[known];
    const before = fieldsOf(call?.function);
    if (!before.name) return known;
    if (before.name !== name || (fragment.id && fragment.id !== call?.id)) return -1;
    return args && isWhole(before.arguments) ? -1 : known;
  }
}

function isWhole(args: unknown): boolean {
  if (typeof args !== 'string') return isFields(args);
  return args !== '{}' && args.trimEnd().endsWith('}') && isFields(tryParse(args));
}

function merged(earlier: Fields, later: Fields): Fields {
  const fields = new Map(Object.entries(earlier));
  for (const [name, value] of Object.entries(later)) {
    fields.set(name, mergedValue(name, fields.get(name), value));
  }
  return Object.fromEntries(fields);
}

function mergedValue(name: string, earlier: unknown, later: unknown): unknown {
  if (later === null || later === '') return earlier ?? later;
  if (earlier === undefined || earlier === null || earlier === '') return later;
  if (isFields(earlier) && isFields(later)) return merged(earlier, later);
  if (!IN_PIECES.test(name)) return later;
  if (Array.isArray(earlier) || Array.isArray(later)) return joined(listOf(earlier), listOf(later));
  return typeof earlier === 'string' && typeof later === 'string' ? earlier + later : later;
}

/** Lists of parts, as Mistral's content and OpenRouter's reasoning are. A part may come in pieces. */
function joined(parts: unknown[], more: unknown[]): unknown[] {
  for (const part of more) {
    parts.push(continues(parts.at(-1), part) ? mergedValue('text', parts.pop(), part) : part);
  }
  return parts;
}

function continues(earlier: unknown, later: unknown): boolean {
  if (!isFields(earlier) || !isFields(later)) return typeof earlier === typeof later;
  const isSealed = 'data' in later || (!!later.id && later.id !== earlier.id);
  return !isSealed && earlier.type === later.type && earlier.index === later.index;
}
