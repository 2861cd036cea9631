import { z } from 'zod';
import type { ToolMemory } from '../../../actors/memory/tools/index.js';
import { sleep } from '../../../agent/model/backoff.js';
import type { Fields } from '../../../agent/model/json.js';
import * as wire from '../../../protocol/memory/index.js';
import {
  TargetFault,
  TargetRefusal,
  unlessStopped,
  type Route,
  type TargetServer,
} from './server.js';

const RECORDS_AT_ONCE = 1000;
const MAX_RECORDS = 100_000;
const VECTOR_POLLS = { most: 60, waitMs: 500 };

// Servers differ in their fields, so a reply needs only those that the tools and the checks read.
const text = z.union([z.string(), z.number().transform(String)]);
const HeldRecord = z.looseObject({
  record_id: text,
  text: z.string(),
  status: wire.Status,
  entity: text.catch(''),
  attribute: text.catch(''),
  value: text.catch(''),
  speaker: text.catch(''),
  source: text.catch(''),
  origin: text.catch(''),
});
const Records = z.looseObject({ records: z.array(HeldRecord), limit: z.number().catch(0) });
/** Only active records are routed. */
const Found = z.looseObject({
  records: z.array(HeldRecord.extend({ status: wire.Status.catch('active') })),
});
const Decision = z.looseObject({ record_ids: z.array(text).catch([]) });
const Written = z.looseObject({ action: z.string(), record: HeldRecord });
const Config = z
  .looseObject({ config: z.looseObject({}).optional() })
  .transform(({ config, ...knobs }) => ({ config: config ?? knobs }));
const Session = z.union([
  z.looseObject({ name: z.string() }),
  z.string().transform((name) => ({ name })),
]);
const ANY_OBJECT = z.looseObject({});

export interface Holder {
  /** Undefined on a server with one memory. */
  user?: string;
  /** Starts the names of its sessions, and it sees no others. */
  sessionPrefix?: string;
}

/** One user's memory on an outside server. Nothing here is journaled, so call it inside a step. */
export class TargetMemory implements ToolMemory {
  constructor(
    private readonly server: TargetServer,
    private readonly holder: Holder,
    private readonly signal: AbortSignal,
  ) {}

  async write(request: wire.WriteRequest): Promise<wire.WriteReply> {
    const fields = { force: false, ...request };
    const reply = await this.call<wire.WriteReply>('POST /nm2/write', fields, Written);
    if (request.trusted !== false || reply.record.status === 'quarantined') return reply;
    const { record_id, status } = reply.record;
    throw new TargetRefusal(`The server did not quarantine it: ${record_id} is ${status}.`);
  }

  correct(request: wire.CorrectRequest): Promise<wire.WriteReply> {
    return this.call('POST /nm2/correct', request, Written);
  }

  approve(request: wire.RecordRequest): Promise<wire.WriteReply> {
    return this.call('POST /nm2/approve', request, Written);
  }

  retract(request: wire.RetractRequest): Promise<wire.RetractReply> {
    return this.call('POST /nm2/retract', request, ANY_OBJECT);
  }

  /** The lab's server has no such route, and is given a write for each turn. */
  async ingest({ turns }: wire.IngestRequest): Promise<void> {
    await orIfAbsent(this.call('POST /nm2/ingest', { turns }, ANY_OBJECT), async () => {
      for (const { text } of turns) await this.write({ text, source: 'preload', force: true });
    });
  }

  compact(request: wire.CompactRequest): Promise<wire.CompactReply> {
    return this.call('POST /nm2/compact', request, z.looseObject({ hot_window: ANY_OBJECT }));
  }

  probe(request: wire.ProbeRequest): Promise<wire.ProbeReply> {
    return this.call('POST /nm2/probe', request, Found.extend({ decision: Decision }));
  }

  /** The lab's server has no such route, and finds records only by its probe. */
  search(request: wire.SearchRequest): Promise<wire.SearchReply> {
    return orIfAbsent(this.call('POST /nm2/search', request, Found), async () => {
      const { records } = await this.probe({ query: request.query });
      return { records: records.slice(0, request.top_k) };
    });
  }

  /** Of every status, oldest first. A server may give fewer than it is asked for at once. */
  async allRecords(): Promise<wire.MemoryRecord[]> {
    const found = new Map<string, wire.MemoryRecord>();
    while (found.size <= MAX_RECORDS) {
      const offset = found.size;
      const page = { status: 'all', limit: RECORDS_AT_ONCE, offset };
      const { records, limit } = await this.call<wire.RecordsReply>(
        'GET /nm2/records',
        page,
        Records,
      );
      for (const record of records) found.set(record.record_id, record);
      if (found.size === offset || records.length < limit) return [...found.values()];
    }
    throw new TargetFault(`holds more than ${MAX_RECORDS} records for one user`);
  }

  records(request: wire.RecordsRequest = {}): Promise<wire.RecordsReply> {
    return this.call('GET /nm2/records', request, Records);
  }

  async record({ record_id }: wire.RecordRequest): Promise<wire.MemoryRecord> {
    const record = (await this.allRecords()).find((held) => held.record_id === record_id);
    if (!record) throw new TargetRefusal(`There is no record ${record_id}.`);
    return record;
  }

  async stats(): ReturnType<ToolMemory['stats']> {
    const counts = { active: 0, superseded: 0, retracted: 0, quarantined: 0 };
    for (const { status } of await this.allRecords()) counts[status]++;
    return counts;
  }

  config(): Promise<wire.ConfigReply> {
    return this.call('GET /nm2/config', {}, Config);
  }

  /** Reads the knobs back, since a server may ignore one that it does not know. */
  async configure(changes: wire.KnobChanges): Promise<wire.ConfigReply> {
    await this.call('POST /nm2/config', changes, ANY_OBJECT);
    const reply = await this.config();
    const absent = Object.keys(changes).find((knob) => !(knob in reply.config));
    if (absent !== undefined) throw new TargetFault(`has no knob ${absent}`);
    return reply;
  }

  async session({ action, name }: wire.SessionRequest): Promise<wire.SessionReply> {
    const isHeld = async (): Promise<boolean> =>
      (await this.sessions()).some((saved) => saved.name === name);
    // The server's 404 would not tell a wrong name from a missing route.
    if ((action === 'load' || action === 'delete') && !(await isHeld())) {
      throw new TargetRefusal(`There is no session ${name}.`);
    }
    const whole = name && (this.holder.sessionPrefix ?? '') + name;
    if (action !== 'list') {
      await this.call('POST /nm2/session', { action, name: whole }, ANY_OBJECT);
    }
    return { action, name, sessions: await this.sessions() };
  }

  async sessions(): Promise<wire.SavedSession[]> {
    const { sessionPrefix = '' } = this.holder;
    const reply = z.looseObject({ sessions: z.array(Session) });
    const list = { action: 'list' };
    const { sessions } = await this.call<wire.SessionReply>('POST /nm2/session', list, reply);
    return sessions
      .filter(({ name }) => name.startsWith(sessionPrefix))
      .map((saved) => ({ ...saved, name: saved.name.slice(sessionPrefix.length) }));
  }

  trace(request: wire.TraceRequest = {}): Promise<wire.TraceReply> {
    const entry = z.looseObject({ decision: Decision.catch({ record_ids: [] }) });
    const latest = z.array(entry).transform((trace) => trace.slice(-(request.limit ?? Infinity)));
    return this.call('GET /nm2/trace', request, z.looseObject({ trace: latest }));
  }

  audit(): Promise<wire.AuditReply> {
    const reply = z.looseObject({ healthy: z.boolean(), issues: z.array(z.unknown()).catch([]) });
    return this.call('GET /nm2/audit', {}, reply);
  }

  diagnostics(): Promise<Fields> {
    return this.call('GET /diagnostics', {}, ANY_OBJECT);
  }

  /** Otherwise a result would depend on how fast the server embeds. Not every server tells. */
  async awaitVectors(): Promise<void> {
    for (let polls = 0; polls < VECTOR_POLLS.most; polls++) {
      const diagnostics = await this.diagnostics().catch(unlessStopped);
      if (!diagnostics?.vectors_pending) return;
      await sleep(VECTOR_POLLS.waitMs, this.signal);
    }
  }

  /** `Body` is Lilith's own reply, of which `reply` checks the part that is used. */
  private async call<Body>(route: Route, fields: Fields, reply: z.ZodType): Promise<Body> {
    const { server, holder, signal } = this;
    return (await server.call(route, { ...fields, user: holder.user }, { reply, signal })) as Body;
  }
}

async function orIfAbsent<Value>(
  call: Promise<Value>,
  other: () => Promise<Value>,
): Promise<Value> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof TargetFault && error.kind === 'absent') return other();
    throw error;
  }
}
