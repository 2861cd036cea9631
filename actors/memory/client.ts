import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Address } from '../../protocol/address.js';
import { encode } from '../../protocol/codec.js';
import type { Query } from '../../protocol/contract.js';
import * as wire from '../../protocol/memory/index.js';
import {
  COMMANDS,
  QUERIES,
  type CommandInput,
  type CommandName,
  type CommandOutput,
  type Outline,
  type OutlineRequest,
  type Reading,
  type RecallReply,
  type RecallRequest,
  type Stored,
} from '../../protocol/memory/messages.js';
import { batchesOf, contextOf, conversationOf, type Conversation } from './batches.js';
import { planCompaction } from './compaction.js';
import { slotIn } from './layout.js';
import type { MemoryPort } from './port.js';

const NOTE_BYTES = 500_000;
const TRACED_QUERY_CHARS = 1000;

/** One user's memory. Every method checks its request, and may throw `MemoryRefusal`. */
export class Memory {
  private readonly maintenance: Maintenance;

  constructor(private readonly port: MemoryPort) {
    this.maintenance = new Maintenance(port, {
      note: (readings, address) => this.ask('note', readings, address),
      refresh: () => port.query(QUERIES.refresh, null),
    });
  }

  async write(request: wire.WriteRequest): Promise<wire.WriteReply> {
    return this.change('write', checked(wire.WriteRequest, request));
  }

  async correct(request: wire.CorrectRequest): Promise<wire.WriteReply> {
    return this.change('correct', checked(wire.CorrectRequest, request));
  }

  async approve(request: wire.RecordRequest): Promise<wire.WriteReply> {
    return this.change('approve', checked(wire.RecordRequest, request));
  }

  async retract(request: wire.RetractRequest): Promise<wire.RetractReply> {
    const { ids, retracted } = await this.change('retract', checked(wire.RetractRequest, request));
    return { records: await this.port.query(QUERIES.byId, ids), retracted };
  }

  async ingest(request: wire.IngestRequest): Promise<wire.IngestReply> {
    const conversation = conversationOf(checked(wire.IngestRequest, request));
    const { stored } = await this.store(conversation);
    return { stored, duplicates: conversation.passages.length - stored };
  }

  async compact(request: wire.CompactRequest): Promise<wire.CompactReply> {
    const { force, nm2, ...context } = checked(wire.CompactRequest, request);
    const messages = contextOf(context);
    const knobs = wire.knobsWith(await this.port.query(QUERIES.knobs, null), nm2);
    const { archive, report } = planCompaction(messages, knobs, force);
    return { ...report, ...(await this.store(archive)) };
  }

  async probe(request: wire.ProbeRequest): Promise<wire.ProbeReply> {
    const { query, nm2 } = checked(wire.ProbeRequest, request);
    const probe = { query, nm2 };
    const { epoch, address, records, ...routed } = await this.port.query(QUERIES.probe, probe);
    const trace = { ...routed, query: query.slice(0, TRACED_QUERY_CHARS), timestamp: now() };
    if (epoch) {
      await this.maintenance.afterReading({ epoch, slots: slotsOf(records), trace }, address);
    }
    return { ...routed, records };
  }

  /** The records for a chat turn's prompt. Each counts as read, and the trace lists them. */
  async recall(request: RecallRequest): Promise<RecallReply> {
    const body = checked(QUERIES.recall.accepts, request);
    const { epoch, address, items, ...found } = await this.port.query(QUERIES.recall, body);
    const trace = { ...found, query: body.query.slice(0, TRACED_QUERY_CHARS), timestamp: now() };
    const slots = items.flatMap(({ record_id }) => slotIn(record_id) ?? []);
    if (epoch) await this.maintenance.afterReading({ epoch, slots, trace }, address);
    return { ...found, items };
  }

  /** Unless `isRecall` is false, each record that it returns counts as read. */
  async search(request: wire.SearchRequest, { isRecall = true } = {}): Promise<wire.SearchReply> {
    const search = checked(wire.SearchRequest, request);
    const found = await this.port.query(QUERIES.search, search);
    const { epoch, address, records } = found;
    if (epoch && isRecall) {
      await this.maintenance.afterReading({ epoch, slots: slotsOf(records) }, address);
    }
    return { records };
  }

  records(request: wire.RecordsRequest = {}): Promise<wire.RecordsReply> {
    return this.inspect(QUERIES.records, request);
  }

  /** The active records that fit, for the learner. It counts as no access. */
  outline(request: OutlineRequest): Promise<Outline> {
    return this.port.query(QUERIES.outline, request);
  }

  async record(request: wire.RecordRequest): Promise<wire.MemoryRecord> {
    const { record_id } = checked(wire.RecordRequest, request);
    const [record] = await this.inspect(QUERIES.byId, [record_id]);
    if (!record) throw new wire.MemoryRefusal('not_found', `There is no record ${record_id}.`);
    return record;
  }

  async config(): Promise<wire.ConfigReply> {
    return { config: wire.knobsWith(await this.port.query(QUERIES.knobs, null)) };
  }

  async configure(changes: wire.KnobSettings): Promise<wire.ConfigReply> {
    return this.ask('configure', checked(wire.KnobSettings, changes));
  }

  async session(request: wire.SessionRequest): Promise<wire.SessionReply> {
    const { action, name } = checked(wire.SessionRequest, request);
    if (action === 'list') return { action, sessions: await this.inspect(QUERIES.sessions, null) };
    await this.port.settled();
    return this.change('session', { action, name });
  }

  trace(request: wire.TraceRequest = {}): Promise<wire.TraceReply> {
    return this.inspect(QUERIES.trace, request);
  }

  audit(): Promise<wire.AuditReply> {
    return this.inspect(QUERIES.audit, null);
  }

  stats(): Promise<wire.MemoryStats> {
    return this.inspect(QUERIES.stats, null);
  }

  /** How many records wait for a vector, after at most this long. It never waits for a download. */
  vectorsPending(patienceMs = 0): Promise<number> {
    return this.port.query(QUERIES.pending, patienceMs);
  }

  export(request: wire.ExportRequest = {}): Promise<wire.ExportReply> {
    return this.inspect(QUERIES.export, request);
  }

  /** Shows the trace and access counts of every read that this handle has made. */
  private async inspect<Output>(query: Query<unknown, Output>, request: unknown): Promise<Output> {
    const body = checked(query.accepts, request);
    await this.port.settled();
    return this.port.query(query, body);
  }

  private async store(conversation: Conversation): Promise<Stored> {
    const total = { stored: 0, quarantined: 0 };
    for (const batch of batchesOf(conversation)) {
      const { stored, quarantined } = await this.ask('store', batch);
      total.stored += stored;
      total.quarantined += quarantined;
      // In step with the writing, so that a restart never has much to index.
      await this.port.query(QUERIES.refresh, null);
    }
    return total;
  }

  private async change<Name extends CommandName>(
    name: Name,
    input: CommandInput<Name>,
  ): Promise<CommandOutput<Name>> {
    const output = await this.ask(name, input);
    await this.maintenance.afterChange();
    return output;
  }

  private async ask<Name extends CommandName>(
    name: Name,
    input: CommandInput<Name>,
    address?: Address,
  ): Promise<CommandOutput<Name>> {
    const verdict = await this.port.ask({ name, input, time: now(), nonce: randomUUID() }, address);
    if (verdict.kind === 'refused') throw new wire.MemoryRefusal(verdict.code, verdict.message);
    return COMMANDS[name].replies.parse(verdict.output) as CommandOutput<Name>;
  }
}

function now(): number {
  return Date.now() / 1000;
}

function slotsOf(records: wire.MemoryRecord[]): number[] {
  return records.map(({ slot_index }) => slot_index);
}

function checked<Value>(schema: z.ZodType<Value>, request: unknown): Value {
  const result = schema.safeParse(request);
  if (result.success) return result.data;
  throw new wire.MemoryRefusal('invalid', z.prettifyError(result.error));
}

interface MaintenanceTasks {
  note(readings: Reading[], address?: Address): Promise<unknown>;
  refresh(): Promise<unknown>;
}

/** Background work after reads and writes. Calls that come close together share one round of it. */
class Maintenance {
  /** By where they were read. A user who was deleted meanwhile has two addresses. */
  private readonly readings = new Map<Address | undefined, Reading[]>();
  private isRefreshPlanned = false;

  constructor(
    private readonly port: MemoryPort,
    private readonly tasks: MaintenanceTasks,
  ) {}

  async afterReading(reading: Reading, address?: Address): Promise<void> {
    const queued = this.readings.get(address) ?? [];
    this.readings.set(address, queued);
    if (queued.push(reading) === 1) await this.port.later(() => this.note(address));
  }

  async afterChange(): Promise<void> {
    if (this.isRefreshPlanned) return;
    this.isRefreshPlanned = true;
    await this.port.later(() => {
      this.isRefreshPlanned = false;
      return this.tasks.refresh();
    });
  }

  private async note(address: Address | undefined): Promise<void> {
    const readings = this.readings.get(address) ?? [];
    this.readings.delete(address);
    for (const group of groupsOf(readings)) await this.tasks.note(group, address);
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
