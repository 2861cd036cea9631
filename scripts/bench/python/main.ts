// Times a task's later `run_python` calls beside the start of a bare Python: first the call with
// its survey of the workspace, and then a whole turn of a real run, as the scripted model sees it.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { heldTo, WORKSPACE_LIMIT } from '../../../agent/loop/workspaces/limit.js';
import { codeTools, findSandbox } from '../../../agent/tools/code/index.js';
import { Resources } from '../../../agent/tools/resources.js';
import type { ToolContext } from '../../../agent/tools/tool.js';
import { Workspace } from '../../../agent/tools/workspace.js';
import { withScratch } from '../../../agent/tools/program.js';
import { sendCompletion, type Reply } from '../overhead/completions.js';

const CALLS = 20;
const FILE_COUNTS = [1, 100, 1000];
const LILITH = fileURLToPath(new URL('../../../../bin/lilith', import.meta.url));
const QUESTION = { task_id: 'a', Question: 'Count.', Level: 1, 'Final answer': String(CALLS) };

const run = promisify(execFile);
const median = (values: number[]): number =>
  values.toSorted((left, right) => left - right)[values.length >> 1] ?? NaN;

const COUNT = 'n += 1\nprint(n)';
const firstCode = (files: number): string =>
  `n = 0\nfor name in range(${files}): open(str(name), 'w').close()`;

async function timed(action: () => unknown): Promise<number> {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

async function measureCalls(folder: string, python: string, files: number): Promise<string> {
  const request = { python, environment: {}, hidden: [], allowUnconfined: false };
  const found = await findSandbox({ ...request, path: process.env.PATH ?? '' });
  if ('missing' in found) throw new Error(found.missing);
  const [tool] = codeTools(found.sandbox);
  const resources = new Resources();
  const workspace = new Workspace(folder, WORKSPACE_LIMIT);
  const { signal } = new AbortController();
  const context = { workspace, signal, hold: resources.hold } as ToolContext;
  const call = async (code: string): Promise<unknown> =>
    heldTo(WORKSPACE_LIMIT, folder, await tool?.run({ code }, context));
  const calls: number[] = [];
  const starts: number[] = [];
  await call(firstCode(files));
  while (calls.length < CALLS) {
    starts.push(await timed(() => run(python, ['-c', 'pass'])));
    calls.push(await timed(() => call(COUNT)));
  }
  await resources.close();
  const [later, start] = [median(calls).toFixed(1), median(starts).toFixed(1)];
  return `${files} files: a call ${later} ms, a start ${start} ms\n`;
}

/** Every other call reads an empty file, to show what any turn costs. */
function replyAt(turn: number, files: number, lastResult: string): Reply {
  if (turn > 2 * CALLS) return { content: `FINAL ANSWER: ${lastResult.split('\n')[0]}` };
  const code = turn === 0 ? firstCode(files) : COUNT;
  const [name, args] = turn % 2 ? ['read_file', { path: '0' }] : ['run_python', { code }];
  const call = { name, arguments: JSON.stringify(args) };
  return { content: null, tool_calls: [{ id: `call-${turn}`, type: 'function', function: call }] };
}

/** Python is started between the calls, so that both meet the same load. */
async function measureTurns(folder: string, python: string, files: number): Promise<string> {
  const calls: number[] = [];
  const starts: number[] = [];
  let repliedAt = 0;
  const server = createServer((request, response) => {
    const turn = calls.push(performance.now() - repliedAt) - 1;
    void text(request).then(async (body) => {
      const { messages } = JSON.parse(body) as { messages: { content: string }[] };
      starts.push(await timed(() => run(python, ['-c', 'pass'])));
      const reply = replyAt(turn, files, messages.at(-1)?.content ?? '');
      sendCompletion(response, reply, { bytes: body.length });
      repliedAt = performance.now();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = {
    PATH: process.env.PATH,
    LILITH_HOME: join(folder, 'home'),
    LILITH_PYTHON: python,
    LILITH_MODEL: 'scripted',
    OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
  };
  await writeFile(join(folder, 'metadata.jsonl'), JSON.stringify(QUESTION));
  const flags = ['--max-tool-calls', String(8 * CALLS), '--no-supervisor', '--no-heuristics'];
  const command = [LILITH, 'gaia', 'run', 'metadata.jsonl', '--json', ...flags];
  const { stdout } = await run(process.execPath, command, { cwd: folder, env }).finally(() =>
    server.close(),
  );
  if ((JSON.parse(stdout) as { correct: number }).correct !== 1) {
    throw new Error('The task did not keep its count.');
  }
  const [later, read] = [0, 1].map((odd) =>
    median(calls.slice(3).filter((_, at) => at % 2 === odd)),
  );
  const figures = Object.entries({ run_python: later, read_file: read, 'a start': median(starts) });
  return `${files} files: ${figures.map(([name, ms]) => `${name} ${ms?.toFixed(1)} ms`).join(', ')}\n`;
}

// Past any shim, which would make a start look slower than it is.
const [program = 'python3'] = process.argv.slice(2);
const { stdout: python } = await run(program, ['-c', 'import sys; print(sys.executable)']);
for (const measure of [measureCalls, measureTurns]) {
  for (const files of FILE_COUNTS) {
    process.stdout.write(await withScratch((folder) => measure(folder, python.trim(), files)));
  }
}
