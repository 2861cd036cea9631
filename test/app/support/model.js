import { assertAcceptable } from '../../agent/model/strict.js';
import { sendJson } from '../../support/server.js';

const USAGE = { prompt_tokens: 1000, completion_tokens: 100 };

/** How each helper's instructions begin. */
const HELPERS = { supervisor: 'You supervise', compactor: 'You compact' };
const REFLECTION = 'You review the record';

const helperOf = (instructions) =>
  Object.keys(HELPERS).find((name) => instructions.startsWith(HELPERS[name]));

export const says = (content) => ({ message: { content } });
export const answers = (answer) => says(`FINAL ANSWER: ${answer}`);
export const fails = (status, error, headers) => ({ status, body: { error }, headers });

/** One reply that makes each of these `[name, arguments]` calls. */
export const calls = (...list) => ({ calls: list });

/** A model that gives these replies turn by turn, and then the last for ever. */
export function turns(...replies) {
  return (request) => replies[Math.min(request.turn, replies.length - 1)];
}

/** A strict OpenAI-compatible server. `decide` replies to agents, and `advise` to their helpers. */
export class ScriptedModel {
  requests = [];
  /** Those of the supervisor and the compactor, each with its `helper`'s name. */
  helperRequests = [];
  /** Those that `reflect` replies to, after a task. */
  reflections = [];
  complaints = [];
  decide = () => answers('42');
  advise = () => says('Noted.');
  reflect = () => says('Noted.');

  async serve(incoming, response, bytes) {
    const body = JSON.parse(bytes);
    const request = {
      ...body,
      bytes: bytes.length,
      key: incoming.headers.authorization,
      question: body.messages.find(({ role }) => role === 'user').content,
      turn: body.messages.filter(({ role }) => role === 'assistant').length,
      results: body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content),
      mayCall: body.tools !== undefined && body.tool_choice !== 'none',
      last: body.messages.at(-1).content,
    };
    request.helper = helperOf(body.messages[0].content);
    const [requests, replyTo] = this.#partFor(request);
    requests.push(request);
    try {
      assertAcceptable(body);
    } catch (error) {
      this.complaints.push(error.message);
    }
    const reply = await replyTo(request);
    if (reply.body) return sendJson(response, reply.status, reply.body, reply.headers);
    const message = {
      role: 'assistant',
      ...(reply.message ?? messageWith(reply.calls, request.turn)),
    };
    sendJson(response, 200, { choices: [{ message, finish_reason: 'stop' }], usage: USAGE });
  }

  #partFor({ helper, messages }) {
    if (messages[0].content.startsWith(REFLECTION)) return [this.reflections, this.reflect];
    return helper ? [this.helperRequests, this.advise] : [this.requests, this.decide];
  }

  /** What the tools returned, as the latest request shows it. */
  get results() {
    return this.requests.at(-1).results;
  }
}

function messageWith(list, turn) {
  const toCall = ([name, args], index) => ({
    id: `call-${turn}-${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  });
  return { content: null, tool_calls: list.map(toCall) };
}
