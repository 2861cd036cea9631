import { addUp, NO_USAGE, type Usage } from '../../protocol/usage.js';
import { getOrCreate } from '../get-or-create.js';
import type { Api, Dialect, RawReply } from './apis/api.js';
import { historyFor } from './apis/request.js';
import { adapted } from './dialect.js';
import type { Endpoint } from './endpoint.js';
import { diagnose, failureOf, outcomeOf, type Failure, type Outcome } from './failure.js';
import { isFields, type Fields } from './json.js';
import { usageOf, weightOf, withLongPromptCost } from './metering.js';
import type {
  ApiName,
  AssistantMessage,
  Flaw,
  Message,
  ModelReply,
  ModelRequest,
} from './model.js';
import { repairCalls } from './repair/calls.js';
import { readContent } from './repair/content.js';
import { FINAL_ANSWER, findWrittenCalls } from './repair/written-calls.js';
import { StreamAttempt, StreamedText } from './stream.js';
import { whole, type Transport } from './transport.js';

/** A server, and what earlier calls have shown about it. Each call that succeeds may add to that. */
export interface Server {
  endpoint: Endpoint;
  apiName: ApiName;
  api: Api;
  transport: Transport;
  dialect: Dialect;
  /** Whether it has answered any call. */
  isProven: boolean;
  /** Replies whose reasoning it would not take back. */
  stale: WeakSet<Message>;
}

const CUT_OFF = /length|max_(output_)?tokens|context_window/i;
const MALFORMED_CALL = /malformed/i;
const CALLED = /tool_call|function_call|tool_use/i;

/** The attempts at one reply, each adapted to the failures before it. */
export class Call {
  readonly #firstDialect: Dialect;
  #dialect: Dialect;
  #body: Fields = {};
  #sentBytes = 0;
  /** It leaves a call as text when the model's template cannot show calls, and then drops ours. */
  #isLlamaCpp = false;
  /** Attempts that were given up at the deadline. The provider may bill them all the same. */
  #abandoned: Usage | undefined;
  /** The refusal that made this call leave out its earlier reasoning. */
  #refusalOfReasoning: Failure | undefined;
  readonly #shown: StreamedText | undefined;

  constructor(
    private readonly server: Server,
    private readonly request: ModelRequest,
  ) {
    this.#dialect = this.#firstDialect = server.dialect;
    this.#shown = request.onText && new StreamedText(request);
  }

  async attempt(signal: AbortSignal): Promise<Outcome> {
    const { endpoint, api, apiName, transport, stale } = this.server;
    const dialect = this.#dialect;
    const stream = dialect.streams ?? (api.prefersStream || this.#shown !== undefined);
    const isStale = (message: Message): boolean => !!this.#refusalOfReasoning || stale.has(message);
    const messages = historyFor(apiName, this.request.messages, { isStale, ...dialect });
    this.#body = api.write({ ...this.request, messages }, { endpoint, dialect, stream });
    const bytes = serialise(this.#body);
    this.#sentBytes = bytes.length;
    try {
      const reply = await transport.post(api, bytes, { cancel: signal, stream });
      this.#isLlamaCpp = reply.headers.server === 'llama.cpp';
      const mayBeStream =
        stream || this.#shown || reply.headers['content-type']?.includes('event-stream');
      if (mayBeStream) return await new StreamAttempt(api, this.#shown).read(reply);
      return outcomeOf(await whole(reply), api);
    } catch (error) {
      return { failure: failureOf(error) };
    }
  }

  /** Says whether the next attempt differs enough to be made at once. */
  adaptTo(failure: Failure): boolean {
    const { server, request } = this;
    const { isProven } = server;
    if (failure.isPastDeadline) {
      this.#abandoned = addUp(this.#abandoned ?? NO_USAGE, this.#usageOf({}, 0, false));
      // In a stream, a slow reply shows that it is coming.
      this.#dialect = { streams: true, ...this.#dialect };
    }
    if (failure.endedWithoutReason && !isProven) {
      this.#dialect = { streams: false, ...this.#dialect };
    }

    const refusal = { failure, body: this.#body, messages: request.messages, isProven };
    const dialect = adapted(this.#dialect, server, refusal);
    if (dialect) this.#dialect = dialect;
    return dialect !== undefined || this.#dropReasoningAfter(failure);
  }

  /** A signature fails after a change of model, key or a gateway's provider, in many wordings. */
  #dropReasoningAfter(failure: Failure): boolean {
    if (this.#refusalOfReasoning || diagnose(failure) !== 'refused') return false;
    const isSentBack = (message: Message): boolean =>
      message.role === 'assistant' &&
      !this.server.stale.has(message) &&
      [message, ...message.calls].some(({ extra }) => extra !== undefined);
    if (!this.request.messages.some(isSentBack)) return false;
    this.#refusalOfReasoning = failure;
    return true;
  }

  /** The failure to tell of. If leaving the reasoning out did not help, it is the one before that. */
  causeOf(failure: Failure): Failure {
    return diagnose(failure) === 'refused' ? (this.#refusalOfReasoning ?? failure) : failure;
  }

  replyFrom({ body, bytes }: { body: Fields; bytes: number }): ModelReply {
    const { server, request } = this;
    server.isProven = true;
    if (this.#dialect !== this.#firstDialect) server.dialect = this.#dialect;
    if (this.#refusalOfReasoning) for (const message of request.messages) server.stale.add(message);
    return this.#reply(server.api.read(body, this.#body), body, bytes);
  }

  /** Some servers answer with an error when they cannot parse the call that their model wrote. */
  replyFromGarbled({ generation = '', evidence }: Failure): ModelReply {
    const raw = { text: readContent(generation).text, calls: [], finish: 'malformed' };
    return this.#reply(raw, {}, Math.max(Buffer.byteLength(generation), evidence.length));
  }

  /** Of a cancelled call, which the provider may bill all the same. */
  replySoFar(): ModelReply {
    const text = this.#shown?.text ?? '';
    const last = this.#usageOf({}, Buffer.byteLength(text), false);
    const usage = addUp(
      withLongPromptCost(last, this.server.endpoint),
      this.#abandoned ?? NO_USAGE,
    );
    return { message: { role: 'assistant', text, calls: [] }, flaw: 'cut-off', usage };
  }

  #reply(raw: RawReply, body: Fields, bytes: number): ModelReply {
    const { apiName: api, endpoint } = this.server;
    const reply = repairReply(raw, this.request, { keepsWritten: this.#isLlamaCpp });
    if (api !== 'chat') reply.message.api = api;
    const isEmpty = reply.flaw === 'empty' && raw.extra === undefined;
    const usage = withLongPromptCost(this.#usageOf(body, bytes, isEmpty), endpoint);
    // A flawed reply is asked for again, so none of it stays shown.
    this.#shown?.become(reply.flaw ? '' : reply.message.text);
    return { ...reply, usage: this.#abandoned ? addUp(usage, this.#abandoned) : usage };
  }

  #usageOf(body: Fields, received: number, isEmpty: boolean): Usage {
    const sent = weightOf(this.request, this.#sentBytes);
    return usageOf(body, { sent, received }, isEmpty);
  }
}

const COMMA = ','.length;
const [CLOSE_LIST, CLOSE_BODY] = [Buffer.from(']'), Buffer.from('}')];
const serialised = new WeakMap<object, Buffer>();

const afterComma = (item: object): Buffer => Buffer.from(`,${JSON.stringify(item)}`);

/**
 * A request's body as bytes. Each request repeats the messages and tools of the one before, so an
 * item of a list is serialised once, for as long as it is the same object.
 */
function serialise(body: Fields): Buffer {
  const others: Fields = {};
  const parts: Buffer[] = [];
  for (const [name, value] of Object.entries(body)) {
    if (!isListOfObjects(value)) {
      others[name] = value;
      continue;
    }
    const items = value.map((item) => getOrCreate(serialised, item, afterComma));
    if (items[0]) items[0] = items[0].subarray(COMMA);
    parts.push(Buffer.from(`,${JSON.stringify(name)}:[`), ...items, CLOSE_LIST);
  }
  // Every body has a model, so a list never comes first.
  return Buffer.concat([Buffer.from(JSON.stringify(others).slice(0, -1)), ...parts, CLOSE_BODY]);
}

function isListOfObjects(value: unknown): value is Fields[] {
  return Array.isArray(value) && value.every(isFields);
}

function flawOf(text: string, finish: string): Flaw | undefined {
  // A reply that ends for a call, and holds none, has lost it. What it says is only the preamble.
  const hasLostCall = CALLED.test(finish) && !FINAL_ANSWER.test(text);
  if (hasLostCall || MALFORMED_CALL.test(finish)) return 'unreadable-call';
  if (text.trim() === '') return 'empty';
  return CUT_OFF.test(finish) ? 'cut-off' : undefined;
}

/** What follows a call is made up, as when a model answers without waiting for the result. */
function withoutEnd(text: string, end: string): string {
  return text.slice(0, text.lastIndexOf(end)).trim();
}

/** Turns what a model said into a reply that can be acted on, stored and sent back. */
export function repairReply(
  { text, calls, finish, extra }: RawReply,
  request: ModelRequest,
  { keepsWritten = false } = {},
): Omit<ModelReply, 'usage'> {
  const callable = request.toolChoice === 'none' ? [] : (request.tools ?? []);
  const written = calls.length > 0 ? undefined : findWrittenCalls(text, callable);
  const found = written === 'unreadable' ? undefined : written;
  const message: AssistantMessage = {
    role: 'assistant',
    text: found?.prose ?? text,
    calls: repairCalls(found?.calls ?? calls, request, CUT_OFF.test(finish)),
    ...(extra !== undefined && { extra }),
    ...(found && keepsWritten && { written: withoutEnd(text, found.rest) }),
  };
  if (message.calls.length > 0) return { message };
  const flaw = written === 'unreadable' ? 'unreadable-call' : flawOf(message.text, finish);
  return flaw ? { message, flaw } : { message };
}
