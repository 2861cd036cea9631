import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../../../support/until.js';
import { withRig } from '../project/support.js';

/** On Linux the child is in a process group of its own, as it would be under `timeout`. */
const JOB_CONTROL = process.platform === 'linux' ? 'set -m;' : '';
const START_CHILD = `${JOB_CONTROL} (echo; exec sleep 600) > pipe &`;

/** The child holds a pipe open for as long as it lives. If it survives, `gone` never settles. */
function watchChild(rig) {
  rig.sh('mkfifo pipe');
  const started = open(rig.path('pipe')).then((pipe) => pipe.read().then(() => pipe));
  return { started, gone: started.then((pipe) => pipe.read().then(() => pipe.close())) };
}

test('a command is approved with its folder, and a failure shows all that it printed', () =>
  withRig({ 'sub/a': '' }, async (rig) => {
    const command = 'ls; echo two >/dev/stderr; cat; printf "\\033[31mthree"; exit 3';

    const result = await rig.result('run_shell', { command, working_dir: 'sub' });

    assert.equal([rig.asked[0].action, rig.asked[0].folder], [command, rig.path('sub')]);
    const text = 'The command exited with status 3.\na\ntwo\nthree';
    assert.equal(result, { outcome: 'program-failed', text });
  }));

test('a command does not run in a folder that was swapped for a link during the wait', () =>
  withRig({ 'sub/a': '' }, async (rig) => {
    rig.meanwhile = () => rig.sh('mv sub old; ln -s .. sub');
    const text = await rig.call('run_shell', { command: 'touch ran', working_dir: 'sub' });
    assert.match(text, 'no longer leads');
    assert.not.ok(existsSync(rig.path('../ran')));
  }));

test('a flood is stopped, and shown only in part', () =>
  withRig({}, async (rig) => {
    const text = await rig.call('run_shell', { command: 'yes' });
    assert.match(text, /^The command printed too much[^]*characters left out/);
    assert.ok(text.length < 21_000);
  }));

test('a command that holds its pipes open still ends', () =>
  withRig({}, async (rig) => {
    const text = await rig.call('run_shell', { command: 'sleep 600 & echo done' });
    assert.match(text, /^done\n\[It left processes running/);
  }));

test('a timeout leaves no child, though it ignores a request to end', () =>
  withRig({}, async (rig) => {
    const { gone } = watchChild(rig);
    const command = `trap '' TERM; ${START_CHILD} wait`;
    assert.match(await rig.call('run_shell', { command, timeout: 1 }), 'timed out after 1 s');
    await gone;
  }));

test('cancelling leaves no child', () =>
  withRig({}, async (rig) => {
    const { started, gone } = watchChild(rig);
    const cancel = new AbortController();
    rig.signal = cancel.signal;
    const ended = rig.call('run_shell', { command: `${START_CHILD} wait` }).catch((error) => error);
    await started;
    cancel.abort();
    assert.is(await ended, cancel.signal.reason);
    await gone;
  }));

/** Starts a process that runs `command`, after the lines of `setUp`. */
function startCaller(rig, command, setUp = '') {
  const module = new URL('../../../../dist/agent/tools/program.js', import.meta.url);
  const caller = `${setUp}
    const { runProgram } = await import('${module}');
    const options = { folder: '.', environment: process.env, timeLimitMs: Infinity };
    runProgram(${JSON.stringify(command)}, { ...options, signal: new AbortController().signal });`;
  return spawn(process.execPath, ['--input-type=module', '-e', caller], { cwd: rig.path('.') });
}

test("the death of Lilith's process leaves no child", () =>
  withRig({}, async (rig) => {
    const { started, gone } = watchChild(rig);
    const caller = startCaller(rig, ['bash', '-c', `${START_CHILD} wait`]);
    await started;
    caller.kill('SIGKILL');
    await gone;
  }));

test('a command that is started just before a kill does not outlive Lilith', () =>
  withRig({}, async (rig) => {
    const dieAtTheStart = `
      const { prototype } = (await import('node:child_process')).ChildProcess;
      const { spawn } = prototype;
      prototype.spawn = function (options) {
        spawn.call(this, options);
        if (!options.args.includes('600')) return;
        console.log(String(this.pid));
        process.kill(process.pid, 'SIGKILL');
      };`;

    const [pid] = await once(startCaller(rig, ['sleep', '600'], dieAtTheStart).stdout, 'data');

    const stateOf = () => spawnSync('ps', ['-o', 'stat=', '-p', String(Number(pid))]).stdout;
    await until(() => /^\s*(Z|$)/.test(stateOf()));
  }));

test('a background job is seen and stopped without approval, from its own folder only', () =>
  withRig({ 'other/a': '' }, async (rig) => {
    const { gone } = watchChild(rig);
    const command = `seq 100000; ${START_CHILD}`;
    const begun = await rig.call('run_shell', { command, run_in_background: true, timeout: 60 });
    assert.match(rig.asked[0].reason, 'after Lilith ends');
    const [job] = /job-\w+/.exec(begun);

    await until(async () => (await rig.call('run_shell', { job })).endsWith('\n100000'));
    assert.match(await rig.call('run_shell', { job: 'all' }), `${job} is running: seq`);
    rig.job.folder = rig.path('other');
    assert.match(await rig.call('run_shell', { job, stop: true }), 'There is no job');
    rig.job.folder = rig.path('.');

    assert.match(await rig.call('run_shell', { job, stop: true }), /was stopped.*\n\[The end of/);
    assert.equal(rig.asked, []);
    await gone;
  }));

test.run();
