import { MEMORY_TOOL_NAMES } from '../../../actors/memory/tools/index.js';
import { messageOf } from '../../../protocol/errors.js';
import { Cancelled, Suspended } from '../../../runtime/errors.js';
import type { Check, Row } from '../rows.js';
import { checkReply, checkStore } from '../scenario/checks.js';
import type { Conversation, Expectation, Simulation } from '../scenario/schema.js';
import { FAULT } from '../target/server.js';
import { promptForUser, readUserReply } from './simulated-user.js';
import { Assistant, type TrialSetup } from './assistant.js';

/** A model gave no reply or a memory could not be set up, so the rest of the scenario would mean nothing. */
export class TrialAborted extends Error {
  override name = 'TrialAborted';
}

interface OpenConversation {
  /** Counts the conversations from 1. */
  conversation: number;
  user: string;
  assistant: Assistant;
}

/** Plays a scenario's conversations in order, and checks what it expects. */
export class Trial {
  readonly rows: Row[] = [];
  failSafe = false;

  constructor(private readonly setup: TrialSetup) {}

  /** Throws `TrialAborted`. */
  async play(): Promise<void> {
    for (const [index, conversation] of this.setup.scenario.conversations.entries()) {
      const { user, messages } = conversation;
      const name = `c${index + 1}`;
      const assistant = new Assistant(this.setup, { name, user });
      const open = { conversation: index + 1, user, assistant };
      this.setup.prefixSteps(name);
      await this.clearHistory();
      if (this.setup.arm === 'on') await this.prepare(conversation, index);

      for (const [entry, { say, simulate, expect }] of messages.entries()) {
        const before = this.rows.length;
        if (say) await this.say(open, say, { simulated: false });
        if (simulate) await this.simulate(open, simulate, `${name}e${entry + 1}`);
        if (expect) await this.check(expect, this.rows.slice(before));
      }
    }
  }

  /** The actor's keyspace holds the history of one conversation at a time, and nothing else. */
  async clearHistory(): Promise<void> {
    const { keyspace } = this.setup.context;
    for (const [key] of await keyspace.list('')) keyspace.delete(key);
  }

  private async prepare({ user, preload }: Conversation, index: number): Promise<void> {
    const { scenario, store } = this.setup;
    const isNew = scenario.conversations.findIndex((other) => other.user === user) === index;
    const problem = await store.prepare(user, isNew ? scenario.knobs : undefined, preload);
    if (problem !== undefined) throw new TrialAborted(problem);
  }

  private async say(
    open: OpenConversation,
    text: string,
    how: Pick<Row, 'simulated'>,
  ): Promise<void> {
    const { conversation, user, assistant } = open;
    const message = this.rowsOf(open).length + 1;
    const { failSafe, ...answer } = await assistant.answer(message, text);
    this.failSafe ||= failSafe;
    const row = { conversation, message, user, ...how, text, ...answer };
    const checks = answer.tool_calls.flatMap(faultIn);
    this.rows.push({ ...row, active_records: await this.activeRecords(user), checks });
    if (answer.error !== undefined) throw new TrialAborted(answer.error);
  }

  private async simulate(
    open: OpenConversation,
    simulation: Simulation,
    prefix: string,
  ): Promise<void> {
    for (let number = 1; number <= simulation.max_messages; number++) {
      this.setup.prefixSteps(`${prefix}s${number}`);
      const ask = this.setup.askCheap('user');
      const { message } = await ask(promptForUser(simulation, this.rowsOf(open))).catch(abort);
      const { text, isDone } = readUserReply(message.text);
      if (text === '' && number === 1) throw new TrialAborted('The simulated user said nothing.');
      if (text !== '') await this.say(open, text, { simulated: true });
      if (text === '' || isDone) return;
    }
  }

  /** `rows` are those of one entry, and the last of them gets the checks. */
  private async check({ reply = {}, store = [] }: Expectation, rows: Row[]): Promise<void> {
    const last = rows.at(-1) as Row;
    const called = rows.flatMap(({ tool_calls }) => tool_calls.map(({ name }) => name));
    const checks: Check[] = checkReply(reply, last.reply ?? '', called);
    for (const [index, assertion] of store.entries()) {
      const count =
        this.setup.arm === 'on'
          ? await this.setup.store.count(`check-${index}`, assertion.user ?? last.user, assertion)
          : {};
      checks.push(checkStore(assertion, count));
    }
    last.checks.push(...checks);
  }

  /** Whether an outside server stores nothing with memory off is for the report to show. */
  private async activeRecords(user: string): Promise<number | null> {
    const { arm, isOutside, store } = this.setup;
    return arm === 'on' || isOutside ? store.activeRecords(user) : 0;
  }

  private rowsOf({ conversation }: OpenConversation): Row[] {
    return this.rows.filter((row) => row.conversation === conversation);
  }
}

/** A trial in which an outside server could not serve a tool has not measured that server. */
function faultIn({ name, result }: Row['tool_calls'][number]): Check[] {
  if (!MEMORY_TOOL_NAMES.includes(name) || !result.startsWith(`Error: ${FAULT}`)) return [];
  const [problem] = result.replace('Error: ', '').split('\n');
  return [{ on: 'store', assertion: `serves ${name}`, passed: null, problem }];
}

function abort(error: unknown): never {
  if (error instanceof Suspended || error instanceof Cancelled) throw error;
  throw new TrialAborted(`The simulated user failed. ${messageOf(error)}`, { cause: error });
}
