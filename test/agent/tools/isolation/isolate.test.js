import { execFile, spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runIsolated } from '../../../../dist/agent/tools/isolation/isolate.js';
import { withFolder } from '../../../support/folder.js';

const JOBS = new URL('./jobs.js', import.meta.url);
const PARENT = fileURLToPath(new URL('./parent.js', import.meta.url));
const POLL_MS = 10;
const MAX_POLLS = 3000;

function run(name, options, signal = new AbortController().signal) {
  return runIsolated({ module: JOBS, name, ...options }, signal);
}

async function until(condition) {
  for (let polls = 0; !condition(); polls++) {
    assert.ok(polls < MAX_POLLS, `Still not true: ${condition}`);
    await pause(POLL_MS);
  }
}

function statusOf(pid, field) {
  return spawnSync('ps', ['-o', `${field}=`, '-p', pid], { encoding: 'utf8' }).stdout.trim();
}

/** Starts a job that spins, stops its parent as `start` says, and waits for the child to go. */
function expectNoOrphan(start) {
  return withFolder({}, async (folder) => {
    const pidFile = join(folder, 'pid');
    const stopParent = start(['spin', pidFile]);
    await until(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8') !== '');
    const pid = readFileSync(pidFile, 'utf8');
    assert.match(statusOf(pid, 'state'), /^[RS]/);
    await stopParent();
    await until(() => /^(Z|$)/.test(statusOf(pid, 'state')));
  });
}

test('bytes and big integers travel to a job and back', async () => {
  const input = { bytes: Uint8Array.of(0, 255), count: 2n ** 70n };
  assert.equal(await run('echo', { input }), input);
});

test('many jobs at once share two processes that have none of our environment', async () => {
  const children = await Promise.all(Array.from({ length: 10 }, () => run('describe')));
  assert.is(new Set(children.map(({ pid }) => pid)).size, 2);
  assert.not(children[0].variables.includes('PATH'));
});

test("a child is in a process group of its own, which the terminal's Ctrl-C misses", async () => {
  const { pid } = await run('describe');
  assert.is(statusOf(pid, 'pgid'), String(pid));
});

for (const [name, options, cause] of [
  ['fail', {}, 'Bad header'],
  ['crash', {}, 'crashed (exit status 7)'],
  ['spin', { timeLimitMs: 200 }, 'more than 0.2 seconds'],
  ['hoardBuffers', { maxResidentBytes: 2 ** 27 }, 'too much memory'],
]) {
  test(`a job that ends with "${cause}" is a tool error, and the next job runs`, async () => {
    const error = await run(name, options).catch((thrown) => thrown);
    assert.is(error.name, 'ToolError');
    assert.match(error.message, cause);
    assert.is(await run('echo', { input: 1 }), 1);
  });
}

test('cancelling rejects running and waiting jobs with the reason, and frees the pool', async () => {
  const controller = new AbortController();
  const jobs = [1, 2, 3].map(() => run('spin', {}, controller.signal).catch((error) => error));
  setImmediate(() => controller.abort('enough'));
  assert.equal(await Promise.all(jobs), ['enough', 'enough', 'enough']);
  assert.is(await run('echo', { input: 1 }), 1);
});

test('a child prints nothing to our terminal and does not keep us alive', async () => {
  const output = await promisify(execFile)(process.execPath, [PARENT, 'chatter'], {
    timeout: 25_000,
  });
  assert.equal(output, { stdout: 'done\n', stderr: '' });
});

test('a child stuck in a loop dies when its parent is killed', () =>
  expectNoOrphan((args) => {
    const parent = spawn(process.execPath, [PARENT, ...args]);
    return () => parent.kill('SIGKILL');
  }));

test('a child stuck in a loop dies with the thread that started it', () =>
  expectNoOrphan((argv) => {
    const worker = new Worker(PARENT, { argv });
    return () => worker.terminate();
  }));

test.run();
