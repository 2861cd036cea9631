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
import { millisecondsOf, timingOf, type Timing } from './timing.js';
import { fill } from './trials.js';

const DIMENSIONS = 384;
const TIMED_RECORDS = 200;
const POLL_MS = 200;

/** The caller's settings that say where the model is, and how to reach it. */
const LOCAL_MODEL = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(HF_|HOME$|XDG_CACHE_HOME|LILITH_EMBEDDING_FOLDER|NODE_EXTRA_CA)|_PROXY$/i.test(name),
  ),
);

export interface MeaningTimes {
  /** From the process's start to the first reply, after `kill -9`. */
  firstMs: number;
  /** What memory adds to a chat turn. */
  recall: Timing;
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
  const endpoint = await serveJson(({ input }) => ({
    data: input.map(() => ({ embedding: random() })),
  }));
  const server = await Server.start(home, {
    LILITH_EMBEDDING_MODEL: LOCAL_NAME,
    LILITH_EMBEDDING_BASE_URL: endpoint.url,
  });
  if (!(await untilEmbedded(server))) throw new Error('Not every record got a vector.');
  await server.stop('SIGKILL');
  endpoint.close();
}

/** Chats through the proxy to a model that answers at once, with memory and without. */
export async function timeMeaning(home: string, { questions }: Corpus): Promise<MeaningTimes> {
  const message = { role: 'assistant', content: 'Noted.' };
  const model = await serveJson(() => ({
    choices: [{ index: 0, message, finish_reason: 'stop' }],
  }));
  const settings = { ...LOCAL_MODEL, LILITH_MODEL: 'scripted', OPENAI_BASE_URL: model.url };
  const started = performance.now();
  const server = await Server.start(home, settings);
  const chat = (content: string | undefined, memory_mode: string): Promise<unknown> =>
    server.post('/v1/chat/completions', { messages: [{ role: 'user', content }], memory_mode });
  await chat(questions[0], 'read_only');
  const firstMs = performance.now() - started;

  const embedding: number[] = [];
  const recall: number[] = [];
  for (const query of questions) {
    embedding.push(1000 * (await server.post<ProbeReply>('probe', { query })).encode_seconds);
    const without = await millisecondsOf(() => chat(query, 'off'));
    recall.push((await millisecondsOf(() => chat(query, 'read_only'))) - without);
  }
  const megabytes = server.megabytes();
  await server.stop('SIGTERM');
  model.close();
  return { firstMs, recall: timingOf(recall), embedding: timingOf(embedding), megabytes };
}

async function serveJson(
  answer: (body: { input: string[] }) => object,
): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    response.setHeader('content-type', 'application/json');
    void (json(request) as Promise<{ input: string[] }>).then((body) =>
      response.end(JSON.stringify(answer(body))),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, close: () => void server.close() };
}

/** Whether every record then has its vector. */
async function untilEmbedded(server: Server): Promise<boolean> {
  for (;;) {
    const { vectors_pending, memory } = await server.diagnostics();
    if (vectors_pending === 0) return memory.embeddings?.records === memory.records;
    await delay(POLL_MS);
  }
}
