import type { ExportReply, ProbeReply } from '../../../protocol/memory/index.js';
import { conversationsOf, turnAt, type Corpus } from './corpus.js';
import { Server } from './server.js';
import { millisecondsOf, timeEach, timingOf, type Timing } from './timing.js';

/** Long enough that the trace is stored several times meanwhile. */
const PROBE_ROUNDS = 5;

interface Probes {
  all: Timing;
  /** Before the code is warm. */
  firstRound: Timing;
  /** The part that the server reports as encoding and routing. */
  routing: Timing;
  answeredShare: number;
}

export interface Restart {
  /** Both end at the first probe's reply. */
  sinceStartMs: number;
  sinceUrlMs: number;
  records: number;
}

export async function fill(
  server: Server,
  corpus: Corpus,
  start: number,
  end: number,
): Promise<void> {
  for (const conversation of conversationsOf(corpus, start, end)) {
    await server.post('ingest', conversation);
  }
}

export async function timeProbes(server: Server, { questions }: Corpus): Promise<Probes> {
  const queries = Array.from({ length: PROBE_ROUNDS }, () => questions).flat();
  const routing: number[] = [];
  let answered = 0;
  const samples = await timeEach(queries, async (query) => {
    const reply = await server.post<ProbeReply>('probe', { query });
    routing.push((reply.encode_seconds + reply.route_seconds) * 1000);
    if (reply.records.length > 0) answered++;
  });
  return {
    all: timingOf(samples),
    firstRound: timingOf(samples.slice(0, questions.length)),
    routing: timingOf(routing),
    answeredShare: answered / queries.length,
  };
}

/** In turns, so that both servers meet the same disk and the same neighbours. */
export async function timeWrites(
  servers: Record<'small' | 'large', Server>,
  corpus: Corpus,
  count: number,
): Promise<Record<'small' | 'large', Timing>> {
  const small: number[] = [];
  const large: number[] = [];
  for (let index = 0; index < count; index++) {
    const { text } = turnAt(corpus, index);
    const fact = { text, entity: `item ${index}`, attribute: 'note', value: `${index}` };
    small.push(await timeWrite(servers.small, fact));
    large.push(await timeWrite(servers.large, fact));
  }
  return { small: timingOf(small), large: timingOf(large) };
}

function timeWrite(server: Server, fact: object): Promise<number> {
  return millisecondsOf(async () => {
    await server.post('write', fact);
    // Indexing follows the reply, and a look at the trace waits for it.
    await server.get('trace');
  });
}

/** It ends with a clean stop. */
export async function timeRestart(home: string, { questions }: Corpus): Promise<Restart> {
  const started = performance.now();
  const server = await Server.start(home);
  const sinceUrlMs = await millisecondsOf(() => server.post('probe', { query: questions[0] }));
  const sinceStartMs = performance.now() - started;
  const { total } = await server.get<ExportReply>('export');
  await server.stop('SIGTERM');
  return { sinceStartMs, sinceUrlMs, records: total };
}
