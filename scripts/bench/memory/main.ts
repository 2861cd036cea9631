// Measures memory's speed and size with many records.
import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadCorpus } from './corpus.js';
import { addRandomVectors, timeEmbedding, timeMeaning } from './meaning.js';
import { timeMiniSearch } from './minisearch.js';
import { Server } from './server.js';
import { millisecondsOf, type Timing } from './timing.js';
import { fill, timeProbes, timeRestart, timeWrites, type Restart } from './trials.js';

const TARGETS = { probeP95Ms: 10, timesFaster: 10, firstProbeMs: 1000, writeGrowth: 2 };
const TARGETS_WITH_VECTORS = { timesAProbe: 3, firstMs: 2000 };
/** At 100,000 records, enough that each server saves its index: the mean holds that cost. */
const WRITES_PER_RECORD = 0.02;
/** Just too few for the index to be saved again: the worst that a restart can meet. */
const UNSAVED_TAIL = 490;

const print = (line: string): boolean => process.stdout.write(`${line}\n`);
const ms = (value: number): string => `${value.toFixed(1)} ms`;
const describe = ({ mean, p50, p95 }: Timing): string =>
  `mean ${ms(mean)}, p50 ${ms(p50)}, p95 ${ms(p95)}`;

function check(isMet: boolean, line: string): void {
  print(`${isMet ? 'met   ' : 'MISSED'} ${line}`);
  if (!isMet) process.exitCode = 1;
}

function checkRestart(stop: string, restart: Restart, written: number): void {
  const { sinceStartMs, sinceUrlMs, records } = restart;
  const times = `${ms(sinceStartMs)} from the process's start, ${ms(sinceUrlMs)} from its URL`;
  check(sinceStartMs < TARGETS.firstProbeMs, `first probe after ${stop}: ${times}`);
  check(records === written, `${records} of ${written} records are there after ${stop}`);
}

async function checkMeaning(home: string, probe: Timing): Promise<void> {
  const rate = await timeEmbedding(`${home}-timed`, corpus);
  if (rate === undefined) {
    return void print('The embedding model cannot be had: see `lilith nm2 embed`.');
  }
  print(`Embedding   ${rate.toFixed(1)} records a second`);
  await addRandomVectors(home);
  const { firstMs, recall, embedding, megabytes } = await timeMeaning(home, corpus);
  print(`  a query   ${describe(embedding)}`);
  print(
    `Recall      ${describe(recall)}, with vectors; the server holds ${Math.round(megabytes)} MB`,
  );
  const allowed = TARGETS_WITH_VECTORS.timesAProbe * probe.mean + embedding.mean;
  check(
    recall.mean <= allowed,
    `recall with vectors ${ms(recall.mean)}, of ${ms(allowed)} allowed`,
  );
  check(
    firstMs < TARGETS_WITH_VECTORS.firstMs,
    `first recall with vectors after kill -9: ${ms(firstMs)} from the process's start`,
  );
}

const { values, positionals } = parseArgs({
  options: { records: { type: 'string', default: '100000' } },
  allowPositionals: true,
});
const records = Number(values.records);
if (!Number.isInteger(records) || records < 10) {
  process.stderr.write('Usage: npm run bench:memory -- [--records N] [LOCOMO.json]\n');
  process.exit(2);
}

const corpus = await loadCorpus(positionals[0]);
const tenth = Math.floor(records / 10);
const writeCount = Math.ceil(records * WRITES_PER_RECORD);
const written = records + writeCount + UNSAVED_TAIL;
print(`${records} records of ${corpus.name} text, and ${corpus.questions.length} questions`);

const folder = await mkdtemp(join(tmpdir(), 'lilith-memory-scale-'));
const home = join(folder, 'large');
try {
  const small = await Server.start(join(folder, 'small'));
  const large = await Server.start(home);
  await fill(small, corpus, 0, tenth);
  const ingestMs = await millisecondsOf(() => fill(large, corpus, 0, records));
  print(`Ingest      ${(ingestMs / 1000).toFixed(1)} s`);

  const probes = await timeProbes(large, corpus);
  print(`Probe       ${describe(probes.all)}; ${Math.round(probes.answeredShare * 100)}% answered`);
  print(`  at first  ${describe(probes.firstRound)}`);
  print(`  routing   ${describe(probes.routing)}`);

  print(`  it holds  ${Math.round(large.megabytes())} MB`);

  const writes = await timeWrites({ small, large }, corpus, writeCount);
  print(`Write       ${describe(writes.small)} at ${tenth}`);
  print(`            ${describe(writes.large)} at ${records}`);
  await small.stop('SIGTERM');

  await fill(large, corpus, written - UNSAVED_TAIL, written);
  await large.stop('SIGKILL');
  checkRestart('kill -9', await timeRestart(home, corpus), written);
  checkRestart('a clean stop', await timeRestart(home, corpus), written);

  await checkMeaning(home, probes.all);

  const rival = await timeMiniSearch(corpus, records);
  const faster = rival.p95 / probes.all.p95;
  const growth = writes.large.mean / writes.small.mean;
  check(probes.all.p95 < TARGETS.probeP95Ms, `probe p95 ${ms(probes.all.p95)}`);
  check(
    faster >= TARGETS.timesFaster,
    `${faster.toFixed(1)} times as fast at p95 as MiniSearch: ${describe(rival)}`,
  );
  check(
    growth <= TARGETS.writeGrowth,
    `a write costs ${growth.toFixed(2)} times as much at ten times the size`,
  );
  print(
    `Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}`,
  );
} finally {
  await rm(folder, { recursive: true, force: true });
}
