import { join } from 'node:path';
import { NatsBackend } from '../../../dist/runtime/nats/backend.js';
import { STREAMS } from '../../../dist/runtime/nats/names.js';
import { withNats } from '../../support/nats.js';
import { until } from '../../support/until.js';
import { Rig, withRig } from './rig.js';

const AN_HOUR_MS = 3_600_000;

class NatsRig extends Rig {
  warnings = [];

  openBackend() {
    const { url, inboxCapacity = 100_000, leaseMs, replicas } = this.options;
    // So that nothing happens by the clock unless a test asks for it.
    const { retryMs = AN_HOUR_MS, sweepMs = AN_HOUR_MS } = this.options;
    return NatsBackend.open({
      nats: { servers: url.split(',') },
      folder: this.folder,
      requestSubjects: ['test.requests'],
      warn: (problem) => this.warnings.push(problem),
      ...{ inboxCapacity, leaseMs, replicas, retryMs, sweepMs },
    });
  }

  async start() {
    await super.start();
    if (this.options.serves !== false) await this.serve();
  }

  /** A node's disk is only a cache. With `losesCache` it starts again on an empty one. */
  restart({ losesCache } = {}) {
    if (losesCache) this.folder = join(this.folder, 'empty');
    return super.restart();
  }

  serve() {
    const { offers = [] } = this.options;
    return this.backend.delivery.serveOnly(({ needs }) =>
      needs.every((need) => offers.includes(need)),
    );
  }

  /** Another node, with a disk of its own. */
  async addPeer(options) {
    const folder = join(this.folder, `peer-${this.peers.length}`);
    const peer = new NatsRig(folder, this.world, this.worldUrl, {
      ...this.options,
      serves: true,
      ...options,
    });
    this.peers.push(peer);
    await peer.start();
    return peer;
  }

  async countIn(stream) {
    return (await this.backend.broker.manager.streams.info(STREAMS[stream])).state.messages;
  }

  async settled() {
    await until(async () => (await this.countIn('inbox')) === 0);
    await this.runtime.idle();
  }
}

export function withNatsRig(use, { config, ...options } = {}) {
  if (options.url) return withRig(use, options, NatsRig);
  return withNats({ config }, (server) =>
    withRig((rig) => use(rig, server), { ...options, url: server.url }, NatsRig),
  );
}
