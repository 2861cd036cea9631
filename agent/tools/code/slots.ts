import { newTimes, sharedNow, type Times } from '../shared-time.js';

const TICK_MS = 50;

export interface Patience {
  /** An interpreter that has been idle this long makes way for a call that waits. */
  idleMs: number;
  /** So does any, once all have been idle this long: their tasks may be waiting for that call. */
  allIdleMs: number;
  /** A slot that has not been renewed for this long was held by a thread that died. */
  leaseMs: number;
}

const PATIENCE: Patience = { idleMs: 120_000, allIdleMs: 10_000, leaseMs: 30_000 };

const FREE = 0n;
// A slot's state is one of these, or the time since which it has been idle.
const BUSY = 0n;
const EVICTED = -1n;

/** The right to have one live interpreter. It is busy when it is given. */
export interface Slot {
  rest(): void;
  /** Makes it busy again. False if it has been evicted. */
  resume(): boolean;
  release(): void;
}

interface Holder {
  /** Ends an idle interpreter, and then releases its slot. It may be called again until then. */
  evict: () => void;
}

/** The memory in which the threads of a process count their interpreters. */
export function slotMemory(count: number): Times {
  return newTimes(2 * count);
}

/** One thread's way to the slots. A call waits for a free one, so that variables are seldom lost. */
export class Slots {
  /** When each slot's holder last renewed it. */
  private readonly leases: Times;
  private readonly states: Times;
  private readonly held = new Set<Holder & { index: number; lease: bigint }>();
  /** In order of arrival. */
  private readonly waiting = new Set<Holder & { give: (slot: Slot) => void }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    memory: Times,
    private readonly patience = PATIENCE,
  ) {
    this.leases = memory.subarray(0, memory.length / 2);
    this.states = memory.subarray(memory.length / 2);
  }

  take(evict: () => void, signal: AbortSignal): Promise<Slot> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(waiter);
        reject(signal.reason as Error);
      };
      const give = (slot: Slot): void => {
        signal.removeEventListener('abort', leave);
        resolve(slot);
      };
      const waiter = { evict, give };
      signal.addEventListener('abort', leave);
      this.waiting.add(waiter);
      this.tick();
    });
  }

  private tick(): void {
    const now = BigInt(sharedNow());
    for (const own of this.held) {
      const isOurs = Atomics.compareExchange(this.leases, own.index, own.lease, now) === own.lease;
      if (isOurs) own.lease = now;
      if (isOurs && Atomics.load(this.states, own.index) === EVICTED) own.evict();
    }
    for (const waiter of this.waiting) {
      const slot = this.claim(waiter, now);
      if (!slot) break;
      this.waiting.delete(waiter);
      waiter.give(slot);
    }
    if (this.waiting.size > 0) this.askForRoom(now);

    clearTimeout(this.timer);
    if (this.held.size + this.waiting.size > 0) this.timer = setTimeout(() => this.tick(), TICK_MS);
  }

  private claim({ evict }: Holder, now: bigint): Slot | undefined {
    const { leases, states } = this;
    const index = leases.findIndex(
      (lease, at) =>
        now - lease > this.patience.leaseMs &&
        Atomics.compareExchange(leases, at, lease, now) === lease,
    );
    if (index < 0) return undefined;
    Atomics.store(states, index, BUSY);
    const own = { evict, index, lease: now };
    this.held.add(own);
    // A thread that was stuck for a whole lease may find its slot taken, and must leave it alone.
    const isOurs = (): boolean => this.held.has(own) && Atomics.load(leases, index) === own.lease;
    return {
      rest: () => void (isOurs() && Atomics.store(states, index, BigInt(sharedNow()))),
      resume() {
        const state = Atomics.load(states, index);
        if (!isOurs() || state === EVICTED) return false;
        return Atomics.compareExchange(states, index, state, BUSY) === state;
      },
      release: () => {
        if (isOurs()) {
          Atomics.store(states, index, BUSY);
          Atomics.store(leases, index, FREE);
        }
        this.held.delete(own);
        this.tick();
      },
    };
  }

  /** Marks a slot for each call that waits, longest idle first. Their own threads end them. */
  private askForRoom(now: bigint): void {
    const { idleMs, allIdleMs } = this.patience;
    const slots = Array.from(this.states, (state, index) => ({ state, index }));
    const others = slots.filter(({ state }) => state !== EVICTED);
    const hasRested = (state: bigint, ms: number): boolean => state !== BUSY && now - state >= ms;
    const areAllIdle = others.every(({ state }) => hasRested(state, allIdleMs));
    const wanted = this.waiting.size - (slots.length - others.length);
    const chosen = others
      .filter(({ state }) => areAllIdle || hasRested(state, idleMs))
      .sort((left, right) => Number(left.state - right.state))
      .slice(0, Math.max(0, wanted));
    for (const { state, index } of chosen) {
      Atomics.compareExchange(this.states, index, state, EVICTED);
    }
  }
}
