// Measures search by meaning: the real model's speed, and a large memory in which every record has a vector.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { LOCAL_NAME } from '../../../agent/model/embedding/local/files.js';
import type { ProbeReply } from '../../../protocol/memory/index.js';
import type { Corpus } from './corpus.js';
import { Server } from './server.js';
import { millisecondsOf, timeEach, timingOf, type Timing } from './timing.js';
import { fill } from './trials.js';

const DIMENSIONS = 384;
const TIMED_RECORDS = 200;
const POLL_MS = 200;
/** About as many records as fit in a prompt. */
const TOP_K = 100;

/** The caller's settings that say where the model is, and how to reach it. */
const LOCAL_MODEL = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(HF_|HOME$|XDG_CACHE_HOME|LILITH_EMBEDDING_FOLDER|NODE_EXTRA_CA)|_PROXY$/i.test(name),
  ),
);

export interface MeaningTimes {
  /** From the process's start to the first reply, after `kill -9`. */
  firstMs: number;
  search: Timing;
  /** The part of it that embeds the query. */
  embedding: Timing;
  megabytes: number;
}

/** Records a second. Undefined if the model cannot be had. */
export async function timeEmbedding(home: string, corpus: Corpus): Promise<number | undefined> {
  const server = await Server.start(home, LOCAL_MODEL);
  const embed = async (start: number, end: number): Promise<boolean> => {
    await fill(server, corpus, start, end);
    return untilEmbedded(server);
  };
  // The first ones wait for the model to load, and for its code to warm up.
  const isThere = await embed(0, TIMED_RECORDS / 4);
  const ms = await millisecondsOf(() => embed(TIMED_RECORDS, 2 * TIMED_RECORDS));
  await server.stop('SIGTERM');
  return isThere ? (1000 * TIMED_RECORDS) / ms : undefined;
}

/** The real model would take over an hour, so an endpoint gives random vectors under its name. */
export async function addRandomVectors(home: string): Promise<void> {
  const random = (): number[] =>
    Array.from({ length: DIMENSIONS }, () => Math.floor(Math.random() * 19) - 9);
  const endpoint = createServer((request, response) => {
    void (json(request) as Promise<{ input: string[] }>).then(({ input }) =>
      response.end(JSON.stringify({ data: input.map(() => ({ embedding: random() })) })),
    );
  });
  await once(endpoint.listen(0, '127.0.0.1'), 'listening');
  const server = await Server.start(home, {
    LILITH_EMBEDDING_MODEL: LOCAL_NAME,
    LILITH_EMBEDDING_BASE_URL: `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`,
  });
  if (!(await untilEmbedded(server))) throw new Error('Not every record got a vector.');
  await server.stop('SIGKILL');
  endpoint.close();
}

export async function timeMeaning(home: string, { questions }: Corpus): Promise<MeaningTimes> {
  const started = performance.now();
  const server = await Server.start(home, LOCAL_MODEL);
  const search = (query?: string): Promise<unknown> =>
    server.post('search', { query, top_k: TOP_K });
  await search(questions[0]);
  const firstMs = performance.now() - started;
  const embedding: number[] = [];
  for (const query of questions) {
    embedding.push(1000 * (await server.post<ProbeReply>('probe', { query })).encode_seconds);
  }
  const samples = await timeEach(questions, search);
  const megabytes = server.megabytes();
  await server.stop('SIGTERM');
  return { firstMs, search: timingOf(samples), embedding: timingOf(embedding), megabytes };
}

/** Whether every record then has its vector. */
async function untilEmbedded(server: Server): Promise<boolean> {
  for (;;) {
    const { vectors_pending, memory } = await server.diagnostics();
    if (vectors_pending === 0) return memory.embeddings?.records === memory.records;
    await delay(POLL_MS);
  }
}
