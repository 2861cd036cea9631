import { setMaxListeners } from 'node:events';
import { decode, encode, fingerprint } from '../../protocol/codec.js';
import type { JournalRecord, RecordOf } from '../../protocol/journal.js';
import type { Effect, StepOptions } from '../actor.js';
import { diskFailure, InterruptedWrite, isDiskFull, Suspended } from '../errors.js';
import type { CallMain } from '../threads/calls.js';

type Action<Result> = (signal: AbortSignal) => Result | Promise<Result>;

/** The steps of one run of a handler: replayed from the journal where it has them, else run. */
export class Steps {
  private readonly stored = new Map<string, RecordOf<'intent' | 'step'>>();
  private readonly names = new Set<string>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly aborts = { read: new AbortController(), write: new AbortController() };
  private begun: Promise<void> | undefined;
  private rejectHalted: (reason: Error) => void = () => {};

  /** Why no further step may start. */
  haltReason: Error | undefined;
  readonly halted = new Promise<never>((_, reject) => (this.rejectHalted = reject));

  constructor(
    records: JournalRecord[],
    private readonly main: CallMain,
  ) {
    for (const record of records) {
      if (record.type === 'intent' || record.type === 'step') this.stored.set(record.name, record);
    }
    setMaxListeners(0, this.aborts.read.signal, this.aborts.write.signal);
    this.halted.catch(() => {});
  }

  reserve(name: string): void {
    if (this.names.has(name)) throw new Error(`The step name ${name} is used twice in one message`);
    this.names.add(name);
  }

  async run<Result>(
    name: string,
    effect: Effect,
    action: Action<Result>,
    options: StepOptions = {},
  ): Promise<Result> {
    this.reserve(name);
    const input = options.input === undefined ? undefined : fingerprint(options.input);
    const record = this.stored.get(name);
    if (record) return this.replay(record, input) as Result;
    if (this.haltReason) throw this.haltReason;

    const running = this.perform({ name, input }, effect, action, options);
    this.running.add(running);
    try {
      return await running;
    } catch (error) {
      throw this.explain(error, effect);
    } finally {
      this.running.delete(running);
    }
  }

  /** Lets no further step start. Steps in flight finish and are stored, unless they are aborted. */
  halt(reason: Error, abort: Effect[] = []): Error {
    this.haltReason ??= reason;
    this.rejectHalted(this.haltReason);
    for (const effect of abort) this.aborts[effect].abort(reason);
    return reason;
  }

  /** Halts, and waits for the steps in flight. */
  async finish(reason: Error, abort: Effect[]): Promise<void> {
    this.halt(reason, this.running.size > 0 ? abort : []);
    await Promise.allSettled(this.running);
  }

  private replay(record: RecordOf<'intent' | 'step'>, input: string | undefined): unknown {
    if (record.input !== input) {
      const message = `Step ${record.name} was journaled with another input than it has now.`;
      throw this.halt(new Suspended('replay', message));
    }
    if (record.type === 'step') return record.value;
    throw new InterruptedWrite(`Step ${record.name} was cut off, and its outcome is unknown`);
  }

  private async perform<Result>(
    { name, input }: { name: string; input?: string },
    effect: Effect,
    action: Action<Result>,
    { prepare }: StepOptions,
  ): Promise<Result> {
    await (this.begun ??= this.main('begin'));
    if (prepare) await prepare();
    if (this.haltReason) throw this.haltReason;
    if (effect === 'write') await this.main('append', encode({ type: 'intent', name, input }));
    const value = await action(this.aborts[effect].signal);
    const record = encode({ type: 'step', name, input, value });
    await this.main('append', record);
    // The handler gets what a replay would get, and not the original.
    return (decode(record) as RecordOf<'step'>).value as Result;
  }

  private explain(error: unknown, effect: Effect): unknown {
    const { signal } = this.aborts[effect];
    if (signal.aborted) return signal.reason;
    if (isDiskFull(error)) return this.halt(diskFailure(error));
    return error instanceof Suspended ? this.halt(error) : error;
  }
}
