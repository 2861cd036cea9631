import { endOfBrackets, parseLoosely } from '../json-reply.js';
import { fieldsOf, isFields, listOf, stringOf, type Fields } from '../json.js';
import type { ToolSpec } from '../model.js';
import { ARGUMENT_FIELDS, argumentsIn, findTool, MAX_CALLS, readArguments } from './calls.js';

// Every chat template writes a call as a name and then arguments, among tokens of its own.
// One reader serves them all: it skips the tokens and knows each way to write the two parts.

function sticky(...forms: RegExp[]): RegExp {
  return new RegExp(forms.map(({ source }) => source).join('|'), 'ys');
}

const TOKEN = sticky(
  /[\s,;]+/,
  /```(?:json|xml|tool_code|tool_calls?)?/,
  // Hermes, Qwen, GLM, Anthropic and their kin
  /<\/?(?:\w+:|｜DSML｜)?(?:tool_?calls?|tool_use|function_calls?|tools|TOOLCALL)>/,
  // Harmony
  /<\|start\|>assistant|<\|channel\|>(?:commentary|analysis)|(?:json|code)(?=\s?<\|message\|>)/,
  // DeepSeek
  /function(?=<[|｜]tool.sep)/,
  // Any special token, as Llama, Kimi and DeepSeek write them
  /<[|｜][\w▁]{1,40}[|｜]>/,
  // Mistral
  /\[TOOL_CALLS\]|\[CALL_ID\]\w+|\[ARGS\]|<\/s>/,
);

const NAME = sticky(
  /<function=["']?([\w.:-]+)["']?>?/,
  /<(?:\w+:|｜DSML｜)?(?:invoke|function) name=["']([\w.:-]+)["']\s*>/,
  /(?:to=|\[\s*)?([\w.:-]+)/,
);

const PARAMETER = sticky(
  /\s*<parameter=([\w.-]+)>(.*?)<\/parameter>/,
  /\s*<(?:\w+:|｜DSML｜)?parameter name=["']([\w.-]+)["'][^<>]*>(.*?)<\/(?:\w+:|｜DSML｜)?parameter>/,
  /\s*<arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/,
);

const END_OF_CALL = /\s*<\/(?:\w+:|｜DSML｜)?(?:function|invoke|tool_call)>/y;
const END_OF_LIST = /[\s,]*\]/y;

const NAME_FIELDS = ['name', 'tool', 'tool_name', 'function', 'action'];
const CALL_FIELDS = new Set([
  'id',
  'tool_call_id',
  'index',
  'type',
  ...NAME_FIELDS,
  ...ARGUMENT_FIELDS,
]);

/** XML templates write every value as text, so only the schema tells `"3"` from `3`. */
function typedValue(text: string, tool: ToolSpec, parameter: string): unknown {
  const schema = fieldsOf(fieldsOf(tool.parameters.properties)[parameter]);
  const choices = [schema, ...listOf(schema.anyOf ?? schema.oneOf)];
  const types = choices.flatMap((choice) => listOf(fieldsOf(choice).type));
  const value = types.includes('string') ? undefined : parseLoosely(text.trim());
  return value === undefined ? text.replace(/^\r?\n|\r?\n$/g, '') : value;
}

/** Reads a run of calls to offered tools from one place in a text. */
class CallReader {
  constructor(
    private readonly text: string,
    private readonly tools: readonly ToolSpec[],
    private position: number,
  ) {}

  /** The calls, and the text after the last of them. */
  read(): { calls: Fields[]; rest: string } {
    let calls: Fields[] = [];
    for (;;) {
      this.#skipTokens();
      const start = this.position;
      const found = calls.length > MAX_CALLS ? undefined : this.#nextCalls();
      if (!found?.length) return { calls, rest: this.text.slice(start) };
      calls = calls.concat(found);
    }
  }

  #nextCalls(): Fields[] | undefined {
    const [name] = this.#take(NAME) ?? [];
    if (name === undefined) return this.#jsonCalls(parseLoosely(this.#brackets('{[') ?? ''));

    const tool = findTool(name.replace(/\.call$/, ''), this.tools);
    const args = tool && this.#argumentsFor(tool);
    if (!tool || !isFields(args)) return undefined;
    this.#take(END_OF_CALL);
    this.#take(END_OF_LIST);
    return [{ name: tool.name, arguments: args }];
  }

  #jsonCalls(value: unknown): Fields[] | undefined {
    const { tool_calls: calls, tool_call: call, function_call: legacy } = fieldsOf(value);
    const found = listOf(calls ?? call ?? legacy ?? value).map((item) => this.#jsonCall(item));
    return found.every((item) => item !== undefined) ? found : undefined;
  }

  #jsonCall(value: unknown): Fields | undefined {
    const outer = fieldsOf(value);
    const call = isFields(outer.function) ? outer.function : outer;
    // Data that merely has a name, or a tool's definition, has other fields too.
    if (!Object.keys(call).every((field) => CALL_FIELDS.has(field))) return undefined;
    const name = NAME_FIELDS.map((field) => stringOf(call[field])).find(Boolean);
    const tool = findTool(name ?? '', this.tools);
    const args = argumentsIn(call);
    if (!tool || !readArguments(args)) return undefined;
    return { id: outer.id, name: tool.name, arguments: args };
  }

  #argumentsFor(tool: ToolSpec): unknown {
    const keywords = this.#brackets('(')?.slice(1, -1).trim();
    if (keywords !== undefined) {
      return parseLoosely(keywords.startsWith('{') ? keywords : `{${keywords}}`);
    }

    const parameters: [string, unknown][] = [];
    for (let found; (found = this.#take(PARAMETER));) {
      const [name = '', text = ''] = found;
      parameters.push([name, typedValue(text, tool, name)]);
    }
    // Without its closing tag, the call may have lost parameters.
    if (this.#take(END_OF_CALL)) return Object.fromEntries(parameters);
    if (parameters.length > 0) return undefined;

    this.#skipTokens();
    return parseLoosely(this.#brackets('{') ?? '');
  }

  #brackets(openers: string): string | undefined {
    const start = this.position;
    const opens = openers.includes(this.text.charAt(start));
    const end = opens ? endOfBrackets(this.text, start) : undefined;
    if (end === undefined) return undefined;
    this.position = end;
    return this.text.slice(start, end);
  }

  #skipTokens(): void {
    while (this.#take(TOKEN));
  }

  /** Moves past `pattern` if it comes next, and gives the groups that took part. */
  #take(pattern: RegExp): string[] | undefined {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text);
    if (!match) return undefined;
    this.position = pattern.lastIndex;
    return match.slice(1).filter((group) => group !== undefined);
  }
}

// The rest of the file decides where in a reply a call may start, and whether it is one.

/** Calls and the text around them, or the verdict that the text is a call gone wrong. */
type Written = { prose: string; calls: Fields[]; rest: string } | 'unreadable';

/** How many places in one reply are tried as the start of a call. */
const MAX_STARTS = 16;
/** How far into a call its tool's name may stand. */
const HEAD_CHARS = 200;

/** Markup that has no use but to open a call. */
export const MARKER = new RegExp(
  [
    /<(?:\w{1,20}:|｜DSML｜)?(?:tool_?calls?>|tool_use>|function_calls?>|TOOLCALL>|invoke name=)/,
    /<function(?:=| name=)|\[TOOL_CALLS\]|```tool_(?:code|call)/,
    /<[|｜](?:python_tag|python_start|tool.calls?(?:.section)?(?:.begin|_start)?)[|｜]>/,
    /(?:<\|start\|>assistant ?)?(?:<\|channel\|>\w{1,20} ?)?to=functions\./,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Where a call with no markup may start: at the very start, or at a bracket or fence of a line. */
const BARE_START = /(?<![^])|^(?=```|[{[])/gm;
const BARE_BRACKET = /^(?:```\w*)?\s*(?=[{[])/;
const BARE_NAME = /"name":\s*"([\w.-]+)",\s*"(?:arguments|parameters)"|^\[([\w.-]+)\(\w+=/;

export const FINAL_ANSWER = /(FINAL ANSWER|Final [Aa]nswer)\W{0,3}:/;
const MADE_UP_RESULT = /^(<\w{0,20}(response|result|output)|Observation:)/;

function startsOf(pattern: RegExp, text: string): number[] {
  const starts: number[] = [];
  for (const { index } of text.matchAll(pattern)) {
    if (starts.push(index) === MAX_STARTS) break;
  }
  return starts;
}

function isOpen(text: string, delimiter: string): boolean {
  return text.split(delimiter).length % 2 === 0;
}

function markedCall(text: string, start: number, tools: readonly ToolSpec[]): Written | undefined {
  const before = text.slice(0, start);
  const line = before.slice(before.lastIndexOf('\n') + 1);
  if (isOpen(line, '`')) return undefined;

  const isFenced = isOpen(before, '```');
  const prose = (isFenced ? before.slice(0, before.lastIndexOf('```')) : before).trim();
  const { calls, rest } = new CallReader(text, tools, start).read();
  const standsAlone = line.trim() === '' && !(isFenced && prose);
  if (calls.length > 0 && standsAlone && MADE_UP_RESULT.test(rest)) return { prose, calls, rest };
  // An answer may quote a call. But what follows a call that opens the reply is made up.
  if (prose && FINAL_ANSWER.test(`${prose}\n${rest}`)) return undefined;

  if (calls.length === 0) {
    const head = text.slice(start, start + HEAD_CHARS);
    const isAttempt = startsLikeCall(rest, tools)
      ? standsAlone || tools.some(({ name }) => head.includes(name))
      : standsAlone && !FINAL_ANSWER.test(rest);
    return isAttempt ? 'unreadable' : undefined;
  }
  if (rest === '' || calls.length > MAX_CALLS) return { prose, calls, rest };
  // Running only some of the calls would leave the model believing that all had run.
  if (startsLikeCall(rest, tools)) return 'unreadable';
  return standsAlone ? { prose, calls, rest } : undefined;
}

function startsLikeCall(text: string, tools: readonly ToolSpec[]): boolean {
  const [, firstWord = ''] = /^(?:to=)?([\w.:-]*)/.exec(text) ?? [];
  return /^[<{[]/.test(text) || findTool(firstWord, tools) !== undefined;
}

/** With no markup to go by, a call must end a reply that gives no answer. */
function bareCall(text: string, start: number, tools: readonly ToolSpec[]): Written | undefined {
  const prose = text.slice(0, start).trim();
  if (FINAL_ANSWER.test(prose) || isOpen(prose, '```')) return undefined;
  const { calls, rest } = new CallReader(text, tools, start).read();
  // `{"name": "read_file"}` may well be an answer.
  const isWhole = calls.length > 0 && calls.every((call) => call.arguments !== undefined);
  if (isWhole && rest === '') return { prose, calls, rest };

  if (prose || calls.length > 0 || FINAL_ANSWER.test(text)) return undefined;
  return isBrokenBareCall(text, tools) ? 'unreadable' : undefined;
}

function isBrokenBareCall(text: string, tools: readonly ToolSpec[]): boolean {
  const start = BARE_BRACKET.exec(text)?.[0].length;
  if (start === undefined) return false;
  const [, jsonName, pythonName] = BARE_NAME.exec(text.slice(start, start + HEAD_CHARS)) ?? [];
  if (!findTool(jsonName ?? pythonName ?? '', tools)) return false;
  // Sound JSON that was not read as a call is data.
  return parseLoosely(text.slice(start, endOfBrackets(text, start))) === undefined;
}

/** A model that has called tools all along often writes one more call when none is on offer. */
function isUnofferedCall(text: string): boolean {
  if (FINAL_ANSWER.test(text)) return false;
  const isBareCall = BARE_BRACKET.test(text) && BARE_NAME.test(text.trim().slice(0, HEAD_CHARS));
  return isBareCall || startsOf(MARKER, text).some((start) => opensBlock(text.slice(0, start)));
}

/** Whether what comes after `before` is neither inside a sentence nor an example in a fence. */
function opensBlock(before: string): boolean {
  const isExample = isOpen(before, '```') && !before.trimStart().startsWith('```');
  return !isExample && (before.trim() === '' || /[\n.:!。：] ?$/.test(before));
}

/** Finds calls that the server left as text. Gives undefined for an ordinary reply. */
export function findWrittenCalls(text: string, tools: readonly ToolSpec[]): Written | undefined {
  if (tools.length === 0) return isUnofferedCall(text) ? 'unreadable' : undefined;
  for (const [pattern, read] of [
    [MARKER, markedCall],
    [BARE_START, bareCall],
  ] as const) {
    for (const start of startsOf(pattern, text)) {
      const written = read(text, start, tools);
      if (written) return written;
    }
  }
  return undefined;
}
