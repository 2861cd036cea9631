import type { Address } from '../../protocol/address.js';
import { encode } from '../../protocol/codec.js';
import type { Reading } from '../../protocol/memory/messages.js';
import type { MemoryPort } from './port.js';

const NOTE_BYTES = 500_000;

interface PeriodicTasks {
  note(readings: Reading[], address?: Address): Promise<unknown>;
  /** Works off the backlog that an outage or a change of embedding model has left. */
  embed(): Promise<unknown>;
  refresh(): Promise<unknown>;
}

/** What follows reads and writes. Those that come close together share one round of it. */
export class Upkeep {
  /** By where they were read. A user who was deleted meanwhile has two addresses. */
  private readonly readings = new Map<Address | undefined, Reading[]>();
  private isEmbedding = false;
  private isRefreshPlanned = false;

  constructor(
    private readonly port: MemoryPort,
    private readonly periodicTasks: PeriodicTasks,
  ) {}

  async afterReading(reading: Reading, address?: Address): Promise<void> {
    const queued = this.readings.get(address) ?? [];
    this.readings.set(address, queued);
    if (queued.push(reading) === 1) await this.port.later(() => this.note(address));
    if (this.isEmbedding) return;
    this.isEmbedding = true;
    await this.port.later(() =>
      this.periodicTasks.embed().finally(() => (this.isEmbedding = false)),
    );
  }

  async afterChange(): Promise<void> {
    if (this.isRefreshPlanned) return;
    this.isRefreshPlanned = true;
    await this.port.later(() => {
      this.isRefreshPlanned = false;
      return this.periodicTasks.refresh();
    });
  }

  private async note(address: Address | undefined): Promise<void> {
    const readings = this.readings.get(address) ?? [];
    this.readings.delete(address);
    for (const group of groupsOf(readings)) await this.periodicTasks.note(group, address);
  }
}

/** Each fits in a message. */
function* groupsOf(readings: Reading[]): Generator<Reading[]> {
  let group: Reading[] = [];
  let bytes = 0;
  for (const reading of readings) {
    group.push(reading);
    bytes += encode(reading).length;
    if (bytes < NOTE_BYTES) continue;
    yield group;
    group = [];
    bytes = 0;
  }
  if (group.length > 0) yield group;
}
