import type { AssistantMessage, Flaw, ToolCall, ToolSpec } from '../model/model.js';
import type { ToolResult } from '../tools/toolbox.js';
import type { Account } from './account.js';
import type { Compaction } from './compaction.js';
import type { ModelCaller } from './model-caller.js';
import { controlNote, failSafeNote, type Progress } from './notes.js';
import type { AgentSpec } from './spec.js';
import { FAIL_SAFE_TURN } from './step-names.js';
import type { ToolRunner } from './tool-runner.js';
import type { View } from './view.js';

const MAX_FLAWS_IN_A_ROW = 4;
const FAIL_SAFE_TRIES = 2;
/** For turns that call no tool: the answer, and replies that have to be asked for again. */
const SPARE_TURNS = 8;

/** An agent at work on one task. */
export interface Agent {
  spec: AgentSpec;
  goal: string;
  /** Those of the specification that each request lists. */
  tools: readonly ToolSpec[];
  /** The call that is meant, where one is made through another tool. */
  resolve: (call: ToolCall) => ToolCall;
  view: View;
  modelCaller: ModelCaller;
  runner: ToolRunner;
  account: Account;
  compaction?: Compaction;
  monitor?: Monitor;
}

/** Follows an agent turn by turn. It may advise it, turn down a reply, or end its task early. */
export interface Monitor {
  /** What the agent's next turn should be told. */
  readonly guidance?: string;
  /** A reply that holds the best answer so far. */
  readonly bestReply?: string;
  accepts(reply: string): boolean;
  /** Resolves to true if `bestReply` should end the task. */
  review(turn: string, results: ToolResult[], agent: Agent): Promise<boolean>;
}

export type Ending =
  /** `message` is absent if the text is the monitor's. */
  | { kind: 'replied'; text: string; message?: AssistantMessage; failSafe: boolean }
  | { kind: 'failed'; cause: string; failSafe: boolean; isTimeout?: boolean };

/** Shows the model its view, runs the tools that it calls, and repeats until it answers. */
export async function runLoop(agent: Agent): Promise<Ending> {
  const { monitor } = agent;
  const ending = (await takeTurns(agent)) ?? (await failSafe(agent));
  const best = monitor?.bestReply;
  if (best === undefined) return ending;
  const isAnswered = ending.kind === 'replied' && monitor?.accepts(ending.text);
  return isAnswered ? ending : { kind: 'replied', text: best, failSafe: true };
}

/** Undefined if the budget runs out first. */
async function takeTurns(agent: Agent): Promise<Ending | undefined> {
  const { tools, view, modelCaller, runner, monitor } = agent;
  const { maxToolCalls } = agent.spec.budget;
  let flaws: Flaw[] = [];
  let before: Progress = { toolCalls: 0 };

  for (let number = 1; number <= maxToolCalls + SPARE_TURNS; number++) {
    const isOutOfCalls = tools.length > 0 && runner.calls >= maxToolCalls;
    if (isOutOfCalls || flaws.length >= MAX_FLAWS_IN_A_ROW) break;

    const turn = `turn-${number}`;
    const now = { toolCalls: runner.calls, flaw: flaws.at(-1), guidance: monitor?.guidance };
    const note = (): string | undefined => controlNote(agent, before, now);
    const modelStep = await modelCaller.about(view, turn, { note, tools });
    if (modelStep.kind !== 'reply') {
      return { kind: 'failed', cause: modelStep.cause, failSafe: false };
    }
    before = now;

    const { flaw } = modelStep.reply;
    const message = view.withUnusedIds(modelStep.reply.message);
    flaws = flaw ? [...flaws, flaw] : [];
    if (flaw || message.calls.length === 0) {
      if (!flaw && (monitor?.accepts(message.text) ?? true)) return replied(message.text, message);
      if (modelStep.isKept) view.addAside(message);
      // With no tool to call, there is nothing more to find.
      if (!flaw && tools.length === 0) break;
      continue;
    }
    const calls = message.calls.map(agent.resolve);
    const results = await runner.run(turn, calls);
    const texts = results.map(({ text }) => text);
    view.add(message, texts, calls);
    if (await monitor?.review(turn, results, agent)) return replied(monitor?.bestReply ?? '');
  }
  return undefined;
}

function replied(text: string, message?: AssistantMessage): Ending {
  return { kind: 'replied', text, message, failSafe: false };
}

/** Asks for the best answer so far. The tools stay in the request, and their use is forbidden. */
async function failSafe(agent: Agent): Promise<Ending> {
  const { spec, view, modelCaller, tools, monitor } = agent;
  let ending: Ending = {
    kind: 'failed',
    cause: 'The model gave no answer, even when it was told to call no more tools.',
    failSafe: true,
  };
  for (let number = 1; number <= FAIL_SAFE_TRIES; number++) {
    const modelStep = await modelCaller.about(view, `${FAIL_SAFE_TURN}-${number}`, {
      note: () => failSafeNote(number > 1, spec),
      tools,
      toolChoice: 'none',
    });
    if (modelStep.kind !== 'reply') {
      return { kind: 'failed', cause: modelStep.cause, failSafe: true };
    }
    const { message, flaw } = modelStep.reply;
    // Beside a call, text such as "Let me check" is no answer.
    const isStillWorking = message.calls.length > 0 && !/final answer/i.test(message.text);
    if (message.text.trim() !== '' && flaw !== 'unreadable-call' && !isStillWorking) {
      ending = { kind: 'replied', text: message.text, message, failSafe: true };
      // A reply that was cut off stands only if the next is no better.
      const isWhole = !flaw || !modelStep.isKept || /final answer/i.test(message.text);
      if (isWhole && (monitor?.accepts(message.text) ?? true)) break;
    }
    if (modelStep.isKept && number < FAIL_SAFE_TRIES) view.addAside(view.withUnusedIds(message));
  }
  return ending;
}

/** Goes on with the conversation for one more reply, which the agent can do without. */
export async function followUp(
  { view, modelCaller }: Agent,
  ending: Ending,
  { turn, note }: { turn: string; note: string },
): Promise<{ text?: string; failure?: string }> {
  // The model's last call failed, and any reply is the monitor's.
  if (ending.kind === 'failed' || view.endsWithReply) return {};
  const { text, message = { role: 'assistant', text, calls: [] } } = ending;
  view.addAside(view.withUnusedIds(message));
  const modelStep = await modelCaller.followUp(view, turn, note);
  if (modelStep.kind !== 'reply') return { failure: modelStep.cause };
  const { flaw, message: next } = modelStep.reply;
  return flaw || next.calls.length > 0 ? {} : { text: next.text };
}
