import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codeTools } from '../../../../dist/agent/tools/code/index.js';
import { ProgramError } from '../../../../dist/agent/tools/tool.js';
import { withFolder } from '../../../support/folder.js';
import {
  run,
  sandboxOf,
  START_DAEMON,
  watchDaemon,
  withBubblewrap,
  withPython,
} from './support.js';

const CALLER = fileURLToPath(new URL('caller.js', import.meta.url));
const MEBIBYTE = 2 ** 20;
const LINGER = `${START_DAEMON}time.sleep(600)`;

for (const [kind, where] of [
  ['bubblewrap', withBubblewrap(test)],
  ['unconfined', withPython(test)],
]) {
  const promise = (title, check) =>
    where(`${kind}: ${title}`, () =>
      withFolder({}, async (root) => {
        const sandbox = await sandboxOf(kind);
        const python = (code, options) => run(sandbox, root, code, options);
        await check({ root, python, call: (code) => JSON.stringify({ sandbox, root, code }) });
      }),
    );

  promise(
    'code imports from the workspace and leaves only its own files',
    async ({ root, python }) => {
      await writeFile(join(root, 'helper.py'), 'word = "wörld 世界"');
      await writeFile(join(root, 'signal.py'), 'raise SystemExit("not the real signal module")');
      const code = 'import helper\nopen("out.txt", "w").write(helper.word)\nprint(helper.word)';
      assert.is(await python(code), 'wörld 世界');
      assert.is(await readFile(join(root, 'out.txt'), 'utf8'), 'wörld 世界');
      assert.equal((await readdir(root)).sort(), ['helper.py', 'out.txt', 'signal.py']);
    },
  );

  promise('code counts as a write, which a crash never repeats', async () => {
    assert.is(codeTools(await sandboxOf(kind))[0].effect, 'write');
  });

  promise('code of any size stays text', async ({ python }) => {
    const literal = `$(id) \`id\` "' --help é`.repeat(50_000);
    assert.is(await python(`print(len(r'''${literal}'''))`), String(literal.length));
  });

  promise('a failure shows what was printed and the source line', async ({ python }) => {
    const error = await python('print("before")\nname = input()');
    assert.instance(error, ProgramError);
    assert.match(
      error.message,
      /status 1\.\nbefore\nTraceback.*line 2.*name = input\(\).*EOFError/s,
    );
    assert.match((await python('import os\nos.abort()')).message, 'killed by SIGABRT');
  });

  promise('silent code is told to print', async ({ python }) => {
    assert.match(await python('1 + 1'), 'print()');
  });

  promise('multiprocessing works, even when it starts Python afresh', async ({ python }) => {
    const code = `import multiprocessing
def square(n): return n * n
if __name__ == '__main__':
    with multiprocessing.get_context('spawn').Pool(1) as pool: print(pool.map(square, [2, 3]))`;
    assert.is(await python(code), '[4, 9]');
  });

  promise('the time limit keeps what was printed', async ({ python }) => {
    const code = 'import time\nprint("so far")\ntime.sleep(600)';
    const error = await python(code, { limits: { seconds: 1 } });
    assert.match(error.message, /time limit of 1 s.*\nso far\n/);
  });

  promise(
    'long output shows its head and tail, and endless output is stopped',
    async ({ python }) => {
      const long = await python('print("head" + "😀" * 40_000 + "tail.")');
      assert.match(long, /^head.*\n\[\d+ characters left out.*\n.*tail\.$/);
      assert.ok(long.length < 21_000 && long.isWellFormed());
      const error = await python('while True: print("x" * 999)');
      assert.match(error.message, 'output limit of 8 MiB');
      assert.ok(error.message.length < 21_000);
    },
  );

  promise('the memory limit holds for one process and for several', async ({ python }) => {
    const limits = { memoryBytes: 64 * MEBIBYTE };
    const alone = 'import time\nheld = b"x" * 100_000_000\ntime.sleep(20)';
    assert.match((await python(alone, { limits })).message, 'memory limit of 64 MiB');
    const together =
      'import os, time\nos.fork(); os.fork()\nheld = b"x" * 30_000_000\ntime.sleep(20)';
    assert.match((await python(together, { limits })).message, 'memory limit of 64 MiB');
  });

  promise('file size and the number of processes are limited', async ({ python }) => {
    const limits = { fileBytes: MEBIBYTE, processes: 4 };
    const big = await python('open("big", "wb").write(bytes(2_000_000))', { limits });
    assert.match(big.message, 'file size limit of 1 MiB');
    const many = await python('import os, time\nfor _ in range(3): os.fork()\ntime.sleep(20)', {
      limits,
    });
    assert.match(many.message, 'limit of 4 processes');
  });

  promise('a daemon ends with the task', async ({ root, python }) => {
    const daemon = watchDaemon(root);
    assert.is(await python(`${START_DAEMON}print("done")`), 'done');
    await daemon.gone;
  });

  promise('an abort ends every process, and gives its reason', async ({ root, python }) => {
    const daemon = watchDaemon(root);
    const controller = new AbortController();
    const result = python(LINGER, { signal: controller.signal });
    await daemon.started;
    controller.abort(new Error('cancelled'));
    assert.is(await result, controller.signal.reason);
    await daemon.gone;
  });

  promise('every process ends when Lilith is killed', async ({ root, call }) => {
    const daemon = watchDaemon(root);
    const lilith = spawn(process.execPath, [CALLER, call(LINGER)]);
    await daemon.started;
    lilith.kill('SIGKILL');
    await daemon.gone;
  });

  promise('every process ends when its worker thread is terminated', async ({ root, call }) => {
    const daemon = watchDaemon(root);
    const worker = new Worker(CALLER, { argv: [call(LINGER)] });
    await daemon.started;
    await worker.terminate();
    await daemon.gone;
  });

  promise("neither Ctrl-C nor Lilith's environment reaches the code", async ({ root, call }) => {
    const daemon = watchDaemon(root);
    const code = `${START_DAEMON}
while not os.path.exists('go'): time.sleep(0.01)
print('finished with', os.environ.get('OPENAI_API_KEY'))`;
    const env = { OPENAI_API_KEY: 'sk-secret' };
    const lilith = spawn(process.execPath, [CALLER, call(code)], { detached: true, env });
    await daemon.started;
    // A terminal signals the whole process group.
    process.kill(-lilith.pid, 'SIGINT');
    await once(lilith.stdout, 'readable');
    await writeFile(join(root, 'go'), '');
    assert.is(await text(lilith.stdout), 'interrupted\nfinished with None\n');
    await daemon.gone;
  });
}

test.run();
