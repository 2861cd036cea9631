import { fieldsOf, isFields, listOf, stringOf, type Fields } from '../json.js';

export interface Content {
  text: string;
  /** The reasoning that stood in the content, as it came: tagged text or a list of parts. */
  reasoning: string | Fields[];
  /** Calls that came as parts of the content. */
  calls: Fields[];
}

const REASONING_PART = /think|reason|thought/;
const CALL_PART = /^(tool_use|tool_call|function_call|function)$/;

export const OPENING_TAG = /<(?:think|thinking|thought|reasoning|seed:think)>|\[THINK\]|◁think▷/i;
/** Some templates put the opening tag in the prompt. A mere mention follows a space or a quote. */
const LONE_CLOSING_TAG = /(?<![ `'"])<\/think>\s*|<\/think>\n\s*/;
const OPENED_OTHERWISE = /<think>|^\s*[<{[]/;
/** After one of these, a tag may be part of a quotation or of a call's arguments. */
const MARKUP = /[`<{]/;

const HARMONY_ANALYSIS = /^\s*(<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>/;
const HARMONY_FINAL = /^\s*(<\|start\|>assistant)?<\|channel\|>final<\|message\|>/;
const HARMONY_END = '<|end|>';
/** The tokens with which models end a turn, and which a server may leave in the text. */
const END_TOKEN =
  /(?:(?:<[|｜](?:end|return|im_end|eo[tm]_id|endoftext|end.of.\w{1,9})[|｜]>|<end_of_turn>)\s{0,9}){1,9}$/;

/** Servers refuse harmony's channels in past messages, so its reasoning is not kept. */
function withoutChannels(text: string): string {
  let rest = text;
  while (HARMONY_ANALYSIS.test(rest)) {
    const end = rest.indexOf(HARMONY_END);
    rest = end < 0 ? '' : rest.slice(end + HARMONY_END.length);
  }
  return rest.replace(HARMONY_FINAL, '').replace(END_TOKEN, '');
}

/** The length of the block that `text` opens with `tag`, with the space after it. */
function blockLength(text: string, tag: string): number | undefined {
  const closing = `${tag.charAt(0)}/${tag.slice(1)}`;
  const end = text.indexOf(closing);
  return end < 0 ? undefined : text.length - text.slice(end + closing.length).trimStart().length;
}

function splitReasoning(whole: string): { text: string; reasoning: string } {
  let text = '';
  let reasoning = '';
  let rest = whole;

  const lone = LONE_CLOSING_TAG.exec(rest);
  if (lone && !OPENED_OTHERWISE.test(rest.slice(0, lone.index))) {
    reasoning = rest.slice(0, lone.index + lone[0].length);
    rest = rest.slice(reasoning.length);
  }

  for (let tag = OPENING_TAG.exec(rest); tag; tag = OPENING_TAG.exec(rest)) {
    const before = rest.slice(0, tag.index);
    const isLeading = text === '' && before.trim() === '';
    const block = rest.slice(isLeading ? 0 : tag.index);
    // A leading block that never closes was cut off, and is all reasoning.
    const length = blockLength(block, tag[0]) ?? (isLeading ? block.length : undefined);
    if (length === undefined || MARKUP.test(before)) break;
    if (!isLeading) text += before;
    reasoning += block.slice(0, length);
    rest = block.slice(length);
  }
  return { text: text + rest, reasoning };
}

function textOf(part: unknown): string {
  if (typeof part === 'number' || typeof part === 'boolean') return String(part);
  if (Array.isArray(part)) return part.map(textOf).join('');
  if (!isFields(part)) return stringOf(part);
  const inner = part.text ?? part.refusal ?? part.value ?? part.content ?? part.parts;
  if (inner !== undefined || 'type' in part || Object.keys(part).length === 0) return textOf(inner);
  // Some servers parse content that happens to be JSON.
  return JSON.stringify(part);
}

function typeOf(part: unknown): string {
  const { type, thought } = fieldsOf(part);
  return thought === true ? 'thought' : stringOf(type);
}

/** Parts a message's content, of any shape, into what is visible and what is not. */
export function readContent(content: unknown): Content {
  const calls: Fields[] = [];
  const thoughts: Fields[] = [];
  let visible = '';
  for (const part of listOf(content)) {
    if (REASONING_PART.test(typeOf(part))) thoughts.push(fieldsOf(part));
    else if (CALL_PART.test(typeOf(part))) calls.push(fieldsOf(part));
    else visible += textOf(part);
  }
  const { text, reasoning } = splitReasoning(withoutChannels(visible.toWellFormed()));
  return { text, reasoning: thoughts.length > 0 ? thoughts : reasoning, calls };
}
