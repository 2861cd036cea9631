import { setFlagsFromString } from 'node:v8';
// The package's index would load its fetch, WebSocket, caches and mocks as well.
import buildConnector from 'undici/lib/core/connect.js';
import Client from 'undici/lib/dispatcher/client.js';

const WASM_BUDGET = { usual: 1_800_000, patient: 2_000_000_000 };

/** The connections to one server. undici's own pool would search them all for each request. */
export class Sockets {
  /** The latest is used first, so that those which are not needed can close. */
  readonly #idle: Client[] = [];
  /** Shared, for the TLS sessions that it keeps. */
  readonly #connect = buildConnector({});

  constructor(private readonly origin: string) {
    const first = this.take();
    optimiseParserLate(first);
    this.giveBack(first);
  }

  /** It connects when it is used, and again if it has been cut off. */
  take(): Client {
    return (
      this.#idle.pop() ??
      new Client(this.origin, { connect: this.#connect, headersTimeout: 0, bodyTimeout: 0 })
    );
  }

  giveBack(socket: Client): void {
    this.#idle.push(socket);
  }
}

/**
 * Node 20 would optimise undici's WebAssembly parser at the first reply, for 0.2 s of CPU in each
 * thread. The flag is put back, since V8 refuses compiled code, even Node's own, while one differs.
 */
function optimiseParserLate(first: Client): void {
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET.patient}`);
  first.once('connect', () => setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET.usual}`));
}
