import { fieldsOf, isFields, listOf, stringOf, type Fields } from '../json.js';
import type { ToolSpec } from '../model.js';
import { readArguments } from './arguments.js';
import { ARGUMENT_FIELDS, argumentsIn, MAX_CALLS } from './calls.js';
import { endOfBrackets, parseLoosely } from './loose-json.js';
import { findTool } from './names.js';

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
export class CallReader {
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
