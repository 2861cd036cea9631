import type { Resource } from '../resources.js';
import type { Interpreter, Outcome } from './interpreter.js';
import type { Slot, Slots } from './slots.js';

/** One task's Python: an interpreter, which is started again whenever it has been lost. */
export class Session implements Resource {
  private live: { interpreter: Interpreter; slot: Slot } | undefined;

  constructor(
    private readonly slots: Slots,
    private readonly start: () => Interpreter,
    /** Whether the model believes that it has variables. */
    private hasVariables: boolean,
  ) {}

  get isEmpty(): boolean {
    return !this.hasVariables;
  }

  /** `wasLost` says that the variables of earlier calls were gone before this one began. */
  async run(
    code: string,
    seconds: number,
    signal: AbortSignal,
  ): Promise<Outcome & { wasLost: boolean }> {
    const kept = this.live?.interpreter.isAlive && this.live.slot.resume() ? this.live : undefined;
    const wasLost = this.hasVariables && !kept;
    const { interpreter, slot } = kept ?? (await this.startAgain(signal));
    try {
      const outcome = await interpreter.run(code, seconds, signal);
      this.hasVariables = outcome.isKept;
      return { ...outcome, wasLost };
    } finally {
      slot.rest();
    }
  }

  async close(): Promise<void> {
    await this.live?.interpreter.close();
  }

  private async startAgain(signal: AbortSignal): Promise<{ interpreter: Interpreter; slot: Slot }> {
    await this.close();
    const slot = await this.slots.take(() => void this.close(), signal);
    try {
      signal.throwIfAborted();
      const interpreter = this.start();
      void interpreter.ended.then(() => slot.release());
      return (this.live = { interpreter, slot });
    } catch (error) {
      slot.release();
      throw error;
    }
  }
}
