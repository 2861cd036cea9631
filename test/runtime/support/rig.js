import { EventEmitter, on } from 'node:events';
import * as assert from 'uvu/assert';
import { refTo } from '../../../dist/protocol/contract.js';
import { EmbeddedBackend } from '../../../dist/runtime/embedded/backend.js';
import { Runtime } from '../../../dist/runtime/runtime.js';
import { withFolder } from '../../support/folder.js';
import { withServer } from '../../support/server.js';
import { counter, puppet } from './actors.js';
import { bundledActors } from './bundled-actors.js';

/** What the test actors' steps touch. It answers `ok` unless it has other orders. */
class World {
  touches = [];
  #orders = new Map();

  /** Each touch of `name` takes the next order: a text, or a function that returns one. */
  order(name, ...orders) {
    this.#orders.set(name, orders);
  }

  /** Holds up the next touch of `name`. `reached` resolves when it comes. */
  hold(name) {
    const held = {};
    const released = new Promise((resolve) => (held.release = (order = 'ok') => resolve(order)));
    held.reached = new Promise((resolve) => {
      this.order(name, () => {
        resolve();
        return released;
      });
    });
    return held;
  }

  count(name) {
    return this.touches.filter((touch) => touch.name === name).length;
  }

  async serve(request, response) {
    const url = new URL(request.url, 'http://world');
    const name = url.pathname.slice(1);
    this.touches.push({ name, thread: url.searchParams.get('thread') });
    const order = this.#orders.get(name)?.shift() ?? 'ok';
    response.end(typeof order === 'function' ? await order() : order);
  }
}

export class Rig {
  events = [];
  peers = [];
  #emitter = new EventEmitter();

  constructor(folder, world, worldUrl, options) {
    Object.assign(this, { folder, world, worldUrl, options });
  }

  async start() {
    const { threads = 1, concurrency, entry = await bundledActors(), offers = [] } = this.options;
    const hear = (event) => {
      this.events.push(event);
      this.#emitter.emit('event', event);
    };
    this.backend = await this.openBackend();
    this.scope = await this.backend.scopes.claim(this.options.name ?? 'test');
    this.runtime = new Runtime({
      backend: this.backend,
      workers: {
        entry: new URL(entry, import.meta.url),
        settings: { world: this.worldUrl, ...this.options.settings },
        threads,
      },
      concurrency,
      restarts: { limit: 2, backoffMs: 1 },
      offers: (need) => offers.includes(need),
      onAnnouncement: (_, announcement) => hear(announcement),
      onEvent: hear,
    });
    await this.backend.delivery.recover(this.scope);
  }

  openBackend() {
    return EmbeddedBackend.open(this.folder, { inboxCapacity: this.options.inboxCapacity });
  }

  /** Resolves when all mail has been handled. */
  settled() {
    return this.runtime.idle();
  }

  /** Another command on the same home. */
  async addPeer() {
    const options = { ...this.options, name: `peer-${this.peers.length}` };
    const peer = new Rig(this.folder, this.world, this.worldUrl, options);
    this.peers.push(peer);
    await peer.start();
    return peer;
  }

  async stopPeers() {
    await Promise.all(this.peers.splice(0).map((peer) => peer.stop()));
  }

  async stop() {
    await this.stopPeers();
    await this.runtime.close();
    await this.backend.close();
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  puppet(id = 'a') {
    return refTo(puppet, this.scope, id);
  }

  counter(id = 'a') {
    return refTo(counter, this.scope, id);
  }

  play(moves, { actor, id } = {}) {
    return this.runtime.ask(this.puppet(actor), moves, id);
  }

  /** The first event that matches, whether it has come yet or not. */
  async event(matches) {
    const seen = this.events.find(matches);
    if (seen) return seen;
    for await (const [event] of on(this.#emitter, 'event')) if (matches(event)) return event;
  }
}

/** Real worker threads and a real store, closed even if the test fails. */
export function withRig(use, options = {}, Kind = Rig) {
  const world = new World();
  return withFolder({}, (folder) =>
    withServer(
      (request, response) => world.serve(request, response),
      async (worldUrl) => {
        const rig = new Kind(folder, world, worldUrl, { ...options });
        await rig.start();
        try {
          await use(rig);
        } finally {
          await rig.stop();
        }
      },
    ),
  );
}

/** The error with which a promise rejects. */
export function failureOf(promise) {
  return promise.then(
    (value) => assert.unreachable(`expected a failure, and got ${JSON.stringify(value)}`),
    (error) => error,
  );
}
