import { fingerprint } from '../../../protocol/codec.js';
import type { Step } from '../../../runtime/actor.js';
import { Suspended } from '../../../runtime/errors.js';
import { TargetMemory } from './memory.js';
import { isTargetError, TargetFault, type TargetServer } from './server.js';

const TRIAL_PREFIX = 'lilith-nm2-';
const ORIGINAL = '.original';

/** What the operator must know if a trial has not yet given the server's memory back. */
export async function noteOnUnreturned(memory: TargetMemory): Promise<string | undefined> {
  const names = (await memory.sessions()).map(({ name }) => name);
  const name = names.find((saved) => saved.startsWith(TRIAL_PREFIX) && saved.endsWith(ORIGINAL));
  if (name === undefined) return undefined;
  return (
    `An unfinished trial has the target server's memory, whose own content is in the session ${name}. ` +
    'Resume that run, or load that session and then delete it.'
  );
}

/**
 * Lends a server's one memory to a trial. Its content waits in a session, and so do the memories of
 * the trial's users while another speaks. Each step is safe to repeat.
 */
export class SessionSwap {
  private readonly prefix: string;
  private readonly saved = new Set<string>();
  private current: string | undefined;
  private knobs: object = {};
  private steps = 0;

  constructor(
    private readonly step: Step,
    private readonly server: TargetServer,
    trialId: string,
  ) {
    this.prefix = TRIAL_PREFIX + fingerprint(trialId).slice(0, 12);
  }

  /** The agent's own sessions are apart from the operator's, and from other users'. */
  sessionPrefixOf(user: string): string {
    return `${this.sessionOf(user)}-`;
  }

  async borrow(): Promise<void> {
    this.knobs = await this.act(async (memory) => {
      const note = await noteOnUnreturned(memory);
      if (note) throw new Suspended('target', note);
      return (await memory.config()).config;
    });
    await this.save(this.prefix + ORIGINAL);
  }

  async switchTo(user: string): Promise<void> {
    if (user === this.current) return;
    if (this.current !== undefined) await this.save(this.sessionOf(this.current));
    const name = this.sessionOf(user);
    await this.act(async (memory) => {
      if (this.saved.has(name)) return void (await memory.session({ action: 'load', name }));
      await memory.session({ action: 'reset' });
      await this.restoreKnobs(memory);
      if ((await memory.stats()).active > 0) throw new TargetFault('kept records after a reset');
    });
    this.current = user;
  }

  async giveBack(): Promise<void> {
    await this.act(async (memory) => {
      await memory.session({ action: 'load', name: this.prefix + ORIGINAL });
      await this.restoreKnobs(memory);
    });
    await this.act(async (memory) => {
      const own = (await memory.sessions()).filter(({ name }) => name.startsWith(this.prefix));
      for (const { name } of own) await memory.session({ action: 'delete', name });
    });
  }

  private sessionOf(user: string): string {
    return `${this.prefix}-${fingerprint(user).slice(0, 8)}`;
  }

  /** Nothing is reset until the server lists the copy. */
  private async save(name: string): Promise<void> {
    await this.act(async (memory) => {
      const { sessions } = await memory.session({ action: 'save', name });
      if (!sessions.some((saved) => saved.name === name)) {
        throw new TargetFault(`does not list the session ${name}, which it was told to save`);
      }
    });
    this.saved.add(name);
  }

  /** Only some knobs belong to a session. The others belong to the server's process. */
  private async restoreKnobs(memory: TargetMemory): Promise<void> {
    const now = new Map(Object.entries((await memory.config()).config));
    const changed = Object.entries(this.knobs).filter(
      ([knob, value]) => typeof value !== 'object' && value !== now.get(knob),
    );
    if (changed.length > 0) await memory.configure(Object.fromEntries(changed));
  }

  /** A failure stops the run, since the next trial would play on the wrong memory. */
  private act<Result>(action: (memory: TargetMemory) => Promise<Result>): Promise<Result> {
    return this.step(`session-${++this.steps}`, 'read', async (signal) => {
      try {
        return this.server.withoutSecrets(await action(new TargetMemory(this.server, {}, signal)));
      } catch (error) {
        throw isTargetError(error) ? new Suspended('target', error.message) : error;
      }
    });
  }
}
