import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createCoordinator } from '../../actors/coordinator/coordinator.js';
import type { AgentServices } from '../../agent/loop/index.js';
import { isFailureStep } from '../../agent/loop/paid.js';
import type { Model } from '../../agent/model/model.js';
import { createSubAgent } from '../../actors/sub-agent/sub-agent.js';
import { Toolbox } from '../../agent/tools/toolbox.js';
import { partsOf, type Address } from '../../protocol/address.js';
import type { Balance } from '../../protocol/cost-cap.js';
import { subAgentContract } from '../../protocol/delegation.js';
import type { Outcome } from '../../protocol/envelope.js';
import { coordinatorContract } from '../../protocol/task.js';
import type { Actor, ActorContext } from '../../runtime/actor.js';
import type { Backend } from '../../runtime/backend.js';
import { Execution } from '../../runtime/host/execution.js';
import type { CallMain } from '../../runtime/threads/calls.js';

/** The agent has gone where its journal does not follow. */
export class OffJournal extends Error {
  override name = 'OffJournal';
}

/** One model call that goes to `reply`, whatever the journal holds of it. `reply` must throw. */
interface Interception {
  step: string;
  reply: Model['reply'];
  sentNotes?: AgentServices['sentNotes'];
}

const AGENTS = new Map<string, (services: AgentServices) => Actor>([
  [coordinatorContract.role, createCoordinator],
  [subAgentContract.role, createSubAgent],
]);

const NO_LIMIT: Balance = { state: 'unlimited', terms: 0 };

/** Runs an agent's real handler on its journal alone, and stores nothing. Throws `OffJournal`. */
export async function playBack(
  backend: Backend,
  agent: Address,
  interception?: Interception,
): Promise<Outcome> {
  const { role, scope } = partsOf(agent);
  const create = AGENTS.get(role);
  if (!create) throw new OffJournal(`${agent} is neither a task's agent nor a sub-agent.`);
  await backend.journal.catchUp(agent);
  const records = backend.journal.local
    .history(agent)
    .filter((record) => !('name' in record) || record.name !== interception?.step);
  const begin = records.find((record) => record.type === 'begin');
  if (!begin) throw new OffJournal(`${agent} has not begun.`);

  const known = new Set(
    records.flatMap((record) =>
      record.type === 'step' || record.type === 'intent' ? record.name : [],
    ),
  );
  const actor = create(idleServices(interception));
  const confined: Actor = {
    ...actor,
    receive: (body, context) => actor.receive(body, confine(context, known, interception)),
  };
  const execution = new Execution(begin.letter, records, readOnlyMain(backend, scope));
  return (await execution.run(confined)).outcome;
}

function confine(
  context: ActorContext,
  known: Set<string>,
  interception: Interception | undefined,
): ActorContext {
  const check = (name: string): void => {
    if (!known.has(name)) throw new OffJournal(`The journal has no step ${name}.`);
  };
  return {
    ...context,
    step: async (name, effect, action, options) => {
      const isUnstored = name === interception?.step || (isFailureStep(name) && !known.has(name));
      if (isUnstored && effect === 'read') return action(new AbortController().signal);
      check(name);
      return context.step(name, effect, action, options);
    },
    ask: async (name, to, body, options) => {
      check(name);
      return context.ask(name, to, body, options);
    },
    // Older journals do not say what a failed helper used, and no answer depends on it.
    journalOf: () => Promise.resolve([]),
    // An agent's only query is for its balance, before a model call.
    query: (_to, query) => Promise.resolve(query.replies.parse(NO_LIMIT)),
  };
}

function readOnlyMain({ files }: Backend, scope: string): CallMain {
  const main = (call: string, hash: string): Promise<string> =>
    call === 'filePath' ? files.pathOf(scope, hash) : refuse();
  return main as unknown as CallMain;
}

function idleServices(interception: Interception | undefined): AgentServices {
  return {
    model: { reply: interception?.reply ?? refuse, transcribe: refuse },
    toolbox: new Toolbox([]),
    sentNotes: interception?.sentNotes,
    openWorkspace: ({ step }) => ({
      // Never made, since no tool runs.
      folder: join(tmpdir(), `lilith-playback-${randomUUID()}`),
      step,
      contents: refuse,
      close: () => Promise.resolve(),
    }),
  };
}

function refuse(): Promise<never> {
  return Promise.reject(new OffJournal('The agent needs more than its journal holds.'));
}
