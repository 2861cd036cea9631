import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codeTools } from '../../../../dist/agent/tools/code/index.js';
import { VARIABLES_LOST } from '../../../../dist/agent/tools/code/result.js';
import { slotMemory, Slots } from '../../../../dist/agent/tools/code/slots.js';
import { Resources } from '../../../../dist/agent/tools/resources.js';
import { Workspace } from '../../../../dist/agent/tools/workspace.js';
import { withFolder } from '../../../support/folder.js';
import { sandboxOf, START_DAEMON, watchDaemon, withBubblewrap, withPython } from './support.js';

const CALLER = fileURLToPath(new URL('caller.js', import.meta.url));
const NEVER = new AbortController().signal;

/** `newTask` gives a function that runs code for one task, and resolves to what the model sees. */
function withTasks(kind, settings, check) {
  return withFolder({}, async (root) => {
    const [tool] = codeTools(await sandboxOf(kind), settings);
    const all = [];
    const newTask = () => {
      const resources = new Resources();
      all.push(resources);
      const context = { workspace: new Workspace(root), signal: NEVER, hold: resources.hold };
      const python = (code, timeout) =>
        tool.run({ code, timeout }, context).catch(({ message }) => message);
      return Object.assign(python, { end: () => resources.close() });
    };
    try {
      await check({ root, newTask, python: newTask() });
    } finally {
      await Promise.all(all.map((resources) => resources.close()));
    }
  });
}

for (const [kind, where] of [
  ['bubblewrap', withBubblewrap(test)],
  ['unconfined', withPython(test)],
]) {
  const promise = (title, check, settings) =>
    where(`${kind}: ${title}`, () => withTasks(kind, settings, check));

  promise('variables outlast all that a program would end with', async ({ python, newTask }) => {
    await python('import os, sys\nx = 41\ndef inverse(n):\n    return 1 / n');
    for (const [code, result] of [
      ['x += 1\ninverse(0)', /call_2.py", line 2.*call_1.py", line 4.*return 1 \/ n.*zero$/s],
      ['x = (', /status 1\.\n {2}File ".*call_3.py", line 1.*SyntaxError/s],
      ['print("done"); exit()', /^done$/],
      ['sys.exit(3)', /^The code exited with status 3\. It printed nothing\.$/],
      ['sys.exit("No luck")', /status 1\.\nNo luck$/],
      ['input()', /EOFError[^\n]*$/],
      ['def f(): f()\nf()', /RecursionError[^\n]*$/],
      ['bytearray(2 ** 32)', /memory limit.*MemoryError$/s],
      ['if os.fork(): os.wait()\nprint(1)', /^1\n1$/],
      ['while True: print("y" * 9999)', /output limit.*Variables are kept[^\n]*$/s],
    ]) {
      assert.match(await python(code), result);
    }
    assert.is(await python('print(x)'), '42');
    assert.match(await newTask()('print(x)'), /^The code exited.*NameError[^\n]*$/s);
  });

  promise('each call has the workspace and the streams afresh', async ({ python }) => {
    const wrap = 'sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print("wrapped")';
    await python('import ctypes, io, os, sys\nos.mkdir("in"); os.chdir("in"); sys.stderr.close()');
    assert.is(await python(wrap), 'wrapped');
    assert.is(await python(`${wrap}; sys.stdout.flush(); os.close(1)`), 'wrapped');
    const everyWay = `print(os.listdir()); print('b', file=sys.stderr)
ctypes.CDLL(None).puts(b'c'); os.system('echo d > /dev/stderr')`;
    assert.is(await python(everyWay), "['in']\nb\nc\nd");
  });

  promise('open files are flushed, and rewritten modules read again', async ({ root, python }) => {
    await python('log = open("log", "w"); log.write("a")');
    assert.is(await readFile(join(root, 'log'), 'utf8'), 'a');
    await python('log.write("b")');
    await python('log.close(); log = open("log", "a"); log.write("c")');
    assert.is(await readFile(join(root, 'log'), 'utf8'), 'abc');

    const write = (name, text) => `with open('${name}.py', 'w') as f: f.write('${text}')\n`;
    const show = 'import outer; print(outer.n)\n';
    const first = write('inner', 'n = 1') + write('outer', 'from inner import n');
    assert.is(await python(first + show + write('inner', 'n = 2')), '1');
    assert.is(await python(`${show}outer.n = 7`), '2');
    assert.is(await python(show), '7');
    const reload = 'import importlib; print(importlib.reload(outer).n)';
    assert.is(await python(write('outer', 'n = 3') + reload), '3');
  });

  promise(
    'a timeout keeps the variables, and is held to the limit',
    async ({ python }) => {
      await python('import os\nx = 42');
      const spin = await python('while True: pass', 0.1);
      assert.match(
        spin,
        /limit of 0.1 s.*up to 0.9\..*KeyboardInterrupt.*Variables are kept[^\n]*$/s,
      );
      assert.match(await python('os.system("sleep 600"); x = 0', 99), 'limit of 0.9 s');
      assert.is(await python('print(x)'), '42');
    },
    { maxSeconds: 0.9 },
  );

  promise('a loss is told once, by the call that caused it', async ({ python }) => {
    await python('x = 1');
    const crash = await python('import os; print("so far"); os.abort()');
    assert.is(crash, `The code was killed by SIGABRT.\nso far\n${VARIABLES_LOST}`);
    assert.is(await python('print("x" in globals())'), 'False');
  });

  promise('threads and processes pause between calls', async ({ root, python, newTask }) => {
    await python(`import multiprocessing, os, subprocess, threading, time
def count():
    while True: os.write(file, b'.'); time.sleep(0.001)
file = os.open('thread', os.O_WRONLY | os.O_CREAT)
pool = multiprocessing.get_context('fork').Pool(1)
threading.Thread(target=count).start()
subprocess.Popen('while :; do echo >> child; done', shell=True, start_new_session=True)
while not os.path.exists('child'): time.sleep(0.001)`);
    const files = () => Promise.all(['thread', 'child'].map((name) => readFile(join(root, name))));
    const before = await files();
    // Another task's Python takes a while to start.
    await newTask()('pass');
    assert.equal(await files(), before);
    assert.is(await python('print(pool.map(abs, [-1]))'), '[1]');
  });

  promise('an idle interpreter ends when Lilith is killed', async ({ root }) => {
    const daemon = watchDaemon(root);
    const call = { sandbox: await sandboxOf(kind), root, code: START_DAEMON, isKept: true };
    const lilith = spawn(process.execPath, [CALLER, JSON.stringify(call)]);
    await once(lilith.stdout, 'data');
    lilith.kill('SIGKILL');
    await daemon.gone;
  });
}

withPython(test)('code that ignores its timeout is killed, and the model is told', () =>
  withTasks('unconfined', {}, async ({ python }) => {
    await python('import time');
    const result = await python('while True:\n  try: time.sleep(9)\n  except: pass', 0.2);
    assert.ok(result.startsWith('The code timed out') && result.endsWith(VARIABLES_LOST));
  }),
);

withPython(test)('a task waits for an interpreter, and one that is evicted is told', () => {
  const slots = slotMemory(1);
  return withTasks('unconfined', { slots }, async ({ python, newTask }) => {
    await python('x = 1');
    const second = newTask();
    const waiting = second('y = 2; print(y)');
    assert.is(await python('print(x)'), '1');
    await python.end();
    assert.is(await waiting, '2');

    const otherThread = new Slots(slots, { idleMs: Infinity, allIdleMs: 0, leaseMs: 60_000 });
    (await otherThread.take(() => {}, NEVER)).release();
    assert.is(await second('print("y" in globals())'), `${VARIABLES_LOST}\nFalse`);
    assert.is(await second('print(3)'), '3');
  });
});

test('only the longest idle makes way, and never a busy one', async () => {
  const memory = slotMemory(3);
  const patience = { idleMs: 0, allIdleMs: Infinity, leaseMs: 60_000 };
  const [one, other] = [new Slots(memory, patience), new Slots(memory, patience)];
  const evicted = [];
  const slots = {};
  for (const name of ['busy', 'older', 'newer']) {
    slots[name] = await one.take(() => (evicted.push(name), slots[name].release()), NEVER);
  }
  slots.older.rest();
  slots.newer.rest();
  const controller = new AbortController();

  const taken = await other.take(() => {}, NEVER);
  assert.equal([evicted, slots.older.resume(), slots.newer.resume()], [['older'], false, true]);

  const waiting = other.take(() => {}, controller.signal).catch((error) => error);
  controller.abort();
  assert.is(await waiting, controller.signal.reason);
  for (const slot of [taken, slots.busy, slots.newer]) slot.release();
});

test('the slot of a thread that died is taken when its lease ends', async () => {
  const memory = slotMemory(1);
  const stuck = await new Slots(memory).take(() => {}, NEVER);
  const slot = await new Slots(memory, { idleMs: 0, allIdleMs: 0, leaseMs: 1 }).take(
    () => {},
    NEVER,
  );
  assert.not(stuck.resume());
  stuck.release();
  assert.ok(slot.resume());
  slot.release();
});

test.run();
