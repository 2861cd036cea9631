import type { Model } from '../../../agent/model/model.js';
import { messageOf } from '../../../protocol/errors.js';
import { Cancelled, Suspended } from '../../../runtime/errors.js';
import type { Check, Row } from '../rows.js';
import { checkReply, checkStore } from '../scenario/checks.js';
import type { Conversation, Expectation, Simulation } from '../scenario/schema.js';
import type { Scenes } from './scenes.js';
import { promptForUser, readUserReply } from './simulated-user.js';
import { Talk, type Stage } from './talk.js';

/** A model gave no reply, so the rest of the scenario would mean nothing. */
export class BrokenOff extends Error {
  override name = 'BrokenOff';
}

interface Place {
  /** Counts the conversations from 1. */
  conversation: number;
  user: string;
  talk: Talk;
}

/** Plays a scenario's conversations in order, and checks what it expects. */
export class Trial {
  readonly rows: Row[] = [];
  failSafe = false;
  private readonly hasStore: boolean;

  constructor(
    private readonly stage: Stage,
    private readonly scenes: Scenes,
    private readonly modelFor: (user: string) => Model,
  ) {
    this.hasStore = stage.arm === 'on' && !stage.isOutside;
  }

  /** Throws `BrokenOff`. */
  async play(): Promise<void> {
    for (const [index, conversation] of this.stage.scenario.conversations.entries()) {
      const { user, messages } = conversation;
      const talk = new Talk(this.stage, user, this.modelFor(user));
      const place = { conversation: index + 1, user, talk };
      this.scenes.enter(`c${place.conversation}`);
      if (this.hasStore) await this.prepare(conversation, index);

      for (const [entry, { say, simulate, expect }] of messages.entries()) {
        const before = this.rows.length;
        if (say) await this.say(place, say, { simulated: false });
        if (simulate) await this.simulate(place, simulate, `c${place.conversation}e${entry + 1}`);
        if (expect) await this.check(expect, this.rows.slice(before));
      }
    }
  }

  private async prepare({ user, preload }: Conversation, index: number): Promise<void> {
    const { scenario, store } = this.stage;
    const isNew = scenario.conversations.findIndex((other) => other.user === user) === index;
    if (isNew && scenario.knobs) await store.memoryOf(user, 'knobs').configure(scenario.knobs);
    if (preload) await store.preload(user, preload);
  }

  private async say(place: Place, text: string, how: Pick<Row, 'simulated'>): Promise<void> {
    const { conversation, user, talk } = place;
    const message = this.rowsOf(place).length + 1;
    const id = `c${conversation}m${message}`;
    this.scenes.enter(id);
    const { failSafe, ...exchange } = await talk.hear({ id, text });
    this.failSafe ||= failSafe;
    const row = { conversation, message, user, ...how, text, ...exchange };
    this.rows.push({ ...row, active_records: await this.activeRecords(user), checks: [] });
    if (exchange.error !== undefined) throw new BrokenOff(exchange.error);
  }

  private async simulate(place: Place, simulation: Simulation, scene: string): Promise<void> {
    for (let number = 1; number <= simulation.max_messages; number++) {
      this.scenes.enter(`${scene}s${number}`);
      const ask = this.stage.askCheap('user');
      const { message } = await ask(promptForUser(simulation, this.rowsOf(place))).catch(breakOff);
      const { text, isDone } = readUserReply(message.text);
      if (text === '' && number === 1) throw new BrokenOff('The simulated user said nothing.');
      if (text !== '') await this.say(place, text, { simulated: true });
      if (text === '' || isDone) return;
    }
  }

  /** `rows` are those of one entry, and the last of them gets the checks. */
  private async check({ reply = {}, store = [] }: Expectation, rows: Row[]): Promise<void> {
    const last = rows.at(-1) as Row;
    const called = rows.flatMap(({ tool_calls }) => tool_calls.map(({ name }) => name));
    const checks: Check[] = checkReply(reply, last.reply ?? '', called);
    for (const [index, assertion] of store.entries()) {
      const found = this.hasStore
        ? await this.stage.store.count(`check-${index}`, assertion.user ?? last.user, assertion)
        : undefined;
      checks.push(checkStore(assertion, found));
    }
    last.checks = checks;
  }

  private async activeRecords(user: string): Promise<number | null> {
    if (!this.hasStore) return this.stage.isOutside ? null : 0;
    return (await this.stage.store.memoryOf(user, 'after').stats()).active;
  }

  private rowsOf({ conversation }: Place): Row[] {
    return this.rows.filter((row) => row.conversation === conversation);
  }
}

function breakOff(error: unknown): never {
  if (error instanceof Suspended || error instanceof Cancelled) throw error;
  throw new BrokenOff(`The simulated user failed. ${messageOf(error)}`, { cause: error });
}
