// Measures five trials that each read three lines of a 100 MB CSV, with the default settings.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { sendCompletion, type Reply } from '../overhead/completions.js';
import { LILITH } from '../overhead/contenders.js';
import { launchTree } from '../overhead/launch.js';

const MEGABYTE = 2 ** 20;
const CSV_MEGABYTES = 100;
const MAX_PEAK_MEGABYTES = 600;
const SAMPLE_MS = 50;
const TRIALS = 5;
const FILE = 'readings.csv';
const FIRST_LINES = 'id,station,depth\n0,station 0,0.5\n1,station 1,1.5\n';

interface ChatRequest {
  messages: { role: string; content: unknown }[];
  tools?: unknown[];
  stream?: boolean;
}

function* csv(): Generator<string> {
  yield 'id,station,depth\n';
  for (let bytes = 0, id = 0; bytes < CSV_MEGABYTES * MEGABYTE;) {
    const rows = Array.from(
      { length: 10_000 },
      () => `${id},station ${id % 97},${id++ % 1000}.5\n`,
    ).join('');
    bytes += rows.length;
    yield rows;
  }
}

/** The resident memory of all the processes below this one. */
function bytesOfTree(root: string): number {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' });
  const rows = table.split('\n').map((line) => line.trim().split(/\s+/));
  const below = (parent?: string): number =>
    rows.reduce(
      (sum, [pid, ppid, kibibytes]) =>
        ppid === parent ? sum + 1024 * Number(kibibytes) + below(pid) : sum,
      0,
    );
  return below(root);
}

let reads = 0;

function replyTo({ messages, tools }: ChatRequest): Reply {
  if (!tools?.length) return { content: 'Noted.' };
  const result = messages.find(({ role }) => role === 'tool');
  if (result) {
    if (String(result.content).includes(FIRST_LINES)) reads++;
    return { content: 'FINAL ANSWER: depth' };
  }
  const call = { name: 'read_file', arguments: JSON.stringify({ path: FILE, limit: 3 }) };
  return { content: null, tool_calls: [{ id: 'call_1', type: 'function', function: call }] };
}

const model = createServer((request, response) => {
  void (json(request) as Promise<ChatRequest>).then((body) =>
    sendCompletion(response, replyTo(body), { stream: body.stream, bytes: 0 }),
  );
});
const folder = await mkdtemp(join(tmpdir(), 'lilith-bench-'));
try {
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const task = {
    task_id: '1',
    Question: 'What is the last column?',
    Level: 1,
    'Final answer': 'depth',
    file_name: FILE,
  };
  await mkdir(join(folder, 'data'));
  await writeFile(join(folder, 'data/metadata.jsonl'), JSON.stringify(task));
  await writeFile(join(folder, 'data', FILE), csv());

  const command = [process.execPath, LILITH, 'gaia', 'run', 'data', '--repeat', String(TRIALS)];
  const { child, ended } = launchTree(command, folder, {
    LILITH_HOME: join(folder, 'home'),
    LILITH_MODEL: 'scripted',
    OPENAI_BASE_URL: `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`,
    OPENAI_API_KEY: 'unused',
  });
  let sampledBytes = 0;
  const sampling = setInterval(
    () => (sampledBytes = Math.max(sampledBytes, bytesOfTree(String(child.pid)))),
    SAMPLE_MS,
  );
  // The system's own peak is exact, but only for the largest process.
  const { peakBytes, cpuMs } = await ended.finally(() => clearInterval(sampling));

  const peak = Math.round(Math.max(peakBytes, sampledBytes) / MEGABYTE);
  console.log(`${reads} of ${TRIALS} trials read three lines of a ${CSV_MEGABYTES} MB CSV.`);
  console.log(
    `Peak memory: ${peak} MB (limit ${MAX_PEAK_MEGABYTES}). CPU: ${(cpuMs / 1000).toFixed(1)} s.`,
  );
  if (reads !== TRIALS || peak > MAX_PEAK_MEGABYTES) process.exitCode = 1;
} finally {
  model.close().closeAllConnections();
  await rm(folder, { recursive: true, force: true });
}
