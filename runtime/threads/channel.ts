import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { decode, encodeToTransfer } from '../../protocol/codec.js';
import { messageOf } from '../../protocol/errors.js';
import { Suspended } from '../errors.js';

type Methods<Api> = { [Name in keyof Api]: (...args: never[]) => unknown };

type Frame =
  | [kind: 'call', id: number, method: string, args: unknown[]]
  | [kind: 'return', id: number, value: unknown]
  | [kind: 'throw', id: number, message: string, suspensionReason: string | null];

interface Caller {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/**
 * Calls between two threads. The frames of one turn of the event loop travel as one msgpack
 * message, in which an undefined argument or result becomes null.
 */
export class Channel<Remote extends Methods<Remote>> {
  private readonly callers = new Map<number, Caller>();
  private outgoing: Frame[] = [];
  private nextId = 0;
  private failure: Error | undefined;

  constructor(
    private readonly port: MessagePort,
    private readonly local: object,
  ) {
    port.on('message', (bytes: Uint8Array) => this.receive(bytes));
  }

  call<Name extends keyof Remote & string>(
    method: Name,
    ...args: Parameters<Remote[Name]>
  ): Promise<Awaited<ReturnType<Remote[Name]>>> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.callers.set(id, { resolve, reject });
      this.sender(['call', id, method, args]);
    });
  }

  /** Takes in what the other side had already sent, and then fails every call. */
  close(failure: Error): void {
    for (let left; (left = receiveMessageOnPort(this.port));) {
      this.receive(left.message as Uint8Array);
    }
    this.failure = failure;
    this.port.close();
    for (const caller of this.callers.values()) caller.reject(failure);
    this.callers.clear();
  }

  private sender(frame: Frame): void {
    if (this.outgoing.push(frame) > 1) return;
    setImmediate(() => {
      const bytes = encodeToTransfer(this.outgoing);
      this.outgoing = [];
      this.port.postMessage(bytes, [bytes.buffer]);
    });
  }

  private receive(bytes: Uint8Array): void {
    for (const frame of decode(bytes) as Frame[]) {
      if (frame[0] === 'call') {
        void this.serve(frame[1], frame[2], frame[3]);
        continue;
      }
      const caller = this.callers.get(frame[1]);
      this.callers.delete(frame[1]);
      if (frame[0] === 'return') caller?.resolve(frame[2]);
      else caller?.reject(frame[3] ? new Suspended(frame[3], frame[2]) : new Error(frame[2]));
    }
  }

  private async serve(id: number, method: string, args: unknown[]): Promise<void> {
    const methods = this.local as Record<string, (...args: unknown[]) => unknown>;
    try {
      this.sender(['return', id, await methods[method]?.(...args)]);
    } catch (error) {
      this.sender([
        'throw',
        id,
        messageOf(error),
        error instanceof Suspended ? error.reason : null,
      ]);
    }
  }
}
