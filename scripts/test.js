// Runs the uvu suites in several processes at once. Arguments filter the files by name.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import pLimit from 'p-limit';

/** Two more than there are cores, since a suite spends some of its time waiting. */
const SUITES_AT_ONCE = Math.min(availableParallelism() + 2, 6);
const SUITE_TIME_LIMIT_MS = 280_000;
const RUN_TOGETHER = 'scripts/run-together.js';
/** The one suite that may reach an outside server, as a user's first run does. */
const FETCHES_A_MODEL = 'test/app/services/memory/real-model.test.js';

/** These start whole commands and take longest, so they go first. */
const SLOW = /^test\/(app\/(host|settings|services\/(runs|gaia|cluster|nm2))|runtime)\//;

/**
 * Loading the code takes these suites longer than their tests do, so each line shares one process.
 * They must leave that process as they found it. Any other suite has a process of its own.
 */
const SHARING = [
  /^test\/(actors\/(memory|heuristics)\/|app\/server\/(chat|routes)\.)/,
  /^test\/agent\/tools\/(code|isolation|media)\//,
  /^test\/(actors\/(compactor|coordinator|supervisor)|agent\/(loop|model))\//,
  /^test\/agent\/tools\/(files\/|html\/|reference\/|web\/|[^/]+$)/,
  /^test\/(protocol|benchmarks\/(driver|gaia|nm2|report|sample))\//,
];

const ENVIRONMENT = {
  ...process.env,
  // No test reaches an outside server, and Node would read these certificates at every start.
  NODE_EXTRA_CA_CERTS: undefined,
  // A developer's own `.env` must not stop a suite that opens the library in the checkout.
  LILITH_TRUST: process.cwd(),
  LILITH_EMBEDDING_MODEL: 'off',
};

function findSuites(filters) {
  return readdirSync('test', { recursive: true })
    .map((path) => join('test', path))
    .filter((path) => path.endsWith('.test.js'))
    .filter((path) => filters.length === 0 || filters.some((filter) => path.includes(filter)))
    .sort((left, right) => SLOW.test(right) - SLOW.test(left) || left.localeCompare(right));
}

/** The suites of each process. */
function toGroups(paths) {
  const groups = new Map();
  for (const path of paths) {
    const key = SHARING.find((pattern) => pattern.test(path)) ?? path;
    groups.set(key, [...(groups.get(key) ?? []), path]);
  }
  return [...groups.values()];
}

function nameOf(paths) {
  if (paths.length === 1) return paths[0];
  const folders = new Set(paths.map((path) => path.split('/').slice(1, -1).slice(0, 2).join('/')));
  return `${paths.length} suites in ${[...folders].join(', ')}`;
}

async function runGroup(paths) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, paths.length > 1 ? [RUN_TOGETHER, ...paths] : paths, {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: paths.includes(FETCHES_A_MODEL) ? process.env : ENVIRONMENT,
    timeout: SUITE_TIME_LIMIT_MS,
  });
  const [[code], stdout, stderr] = await Promise.all([
    once(child, 'exit'),
    text(child.stdout),
    text(child.stderr),
  ]);
  const output = stripVTControlCharacters(stdout);
  const count = (name) => Number(new RegExp(`^  ${name}: +(\\d+)$`, 'm').exec(output)?.[1] ?? 0);
  const [total, passed, skipped] = ['Total', 'Passed', 'Skipped'].map(count);
  const isBroken = code !== 0 || total + skipped === 0;
  const failed = Math.max(total - passed, isBroken ? 1 : 0);

  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  const verdict = failed > 0 ? 'FAIL' : 'ok  ';
  console.log(`${verdict} ${nameOf(paths)} (${passed} of ${total}, ${seconds} s)`);
  if (failed > 0) console.log(stdout + stderr);
  else for (const line of output.match(/Skipped \(.*/g) ?? []) console.log(`     ${line}`);
  return { passed, failed, skipped };
}

const groups = toGroups(findSuites(process.argv.slice(2)));
const results = await pLimit(SUITES_AT_ONCE).map(groups, runGroup);
const sum = (name) => results.reduce((total, result) => total + result[name], 0);
console.log(`\n${sum('passed')} passed, ${sum('failed')} failed, ${sum('skipped')} skipped`);
process.exitCode = sum('failed') > 0 || results.length === 0 ? 1 : 0;
