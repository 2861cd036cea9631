import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { withFolder } from '../../support/folder.js';
import { BWRAP, pathOf, PYTHON } from '../../support/programs.js';
import { withServer } from '../../support/server.js';
import { ScriptedModel } from './model.js';

export const LILITH = fileURLToPath(new URL('../../../bin/lilith', import.meta.url));

/** With the scripted model's usage, each call costs one cent. */
export const CENT_A_CALL = 'models:\n  agent:\n    prices: { input: 5, output: 50 }\n';

/** Tasks `t1`, `t2`, …, whose questions are `Q1`, `Q2`, … and whose true answer is 42. */
export function tasks(count, fields = {}) {
  return Array.from({ length: count }, (_, index) => ({
    task_id: `t${index + 1}`,
    Question: `Q${index + 1}`,
    Level: 1,
    'Final answer': '42',
    file_name: '',
    ...(typeof fields === 'function' ? fields(index + 1) : fields),
  }));
}

/** A user's folder, with a home, a data set in `data/` and a model to talk to. */
export class Project {
  program = LILITH;

  constructor(folder, model, url) {
    Object.assign(this, { folder, model });
    this.env = {
      // Holds no program until a test adds one.
      PATH: join(folder, 'bin'),
      LILITH_HOME: join(folder, 'home'),
      LILITH_TRUST: folder,
      LILITH_EMBEDDING_MODEL: 'off',
      LILITH_MODEL: 'test-model',
      OPENAI_BASE_URL: `${url}/v1`,
    };
  }

  path(...parts) {
    return join(this.folder, ...parts);
  }

  async write(path, content) {
    await mkdir(dirname(this.path(path)), { recursive: true });
    await writeFile(this.path(path), content);
  }

  read(path) {
    return readFile(this.path(path), 'utf8');
  }

  setTasks(rows, path = 'data/metadata.jsonl') {
    return this.write(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  }

  installPython({ sandbox = true } = {}) {
    return pathOf(this.folder, { python3: PYTHON, ...(sandbox && { bwrap: BWRAP }) });
  }

  /** `wrapper` is a command that runs the rest of its arguments. */
  start(args, { env, wrapper = [] } = {}) {
    const [program, ...rest] = [...wrapper, process.execPath, this.program, ...args];
    const child = spawn(program, rest, { cwd: this.folder, env: { ...this.env, ...env } });
    const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
      ([[code, signal], stdout, stderr]) => {
        const json = args.includes('--json') && stdout && !signal ? JSON.parse(stdout) : undefined;
        return { code, signal, stdout, stderr, json };
      },
    );
    return { child, ended };
  }

  lilith(args, options) {
    return this.start(args, options).ended;
  }

  startRun(flags = [], options = {}) {
    const { id = 'r1' } = options;
    return this.start(
      ['gaia', 'run', 'data', '--run-id', id, '--workers', '1', '--json', ...flags],
      options,
    );
  }

  run(flags, options) {
    return this.startRun(flags, options).ended;
  }

  /** The report of a run that must finish. */
  async report(flags, options) {
    const { code, stderr, json } = await this.run(flags, options);
    assert.is(code, 0, stderr);
    return json;
  }

  async detail(taskId, runId = 'r1') {
    return JSON.parse(await this.read(`home/runs/${runId}/tasks/${taskId}.json`));
  }
}

export function withProject(rows, use) {
  const model = new ScriptedModel();
  return withFolder({}, (folder) =>
    withServer(
      (request, response, body) => model.serve(request, response, body),
      async (url) => {
        const project = new Project(folder, model, url);
        await project.setTasks(rows);
        await use(project, model);
        assert.equal(model.complaints, [], 'a strict server would have refused a request');
      },
    ),
  );
}

/** A promise, and the function that resolves it. */
export function signal() {
  let give;
  const given = new Promise((resolve) => (give = resolve));
  return { give, given };
}

export const NEVER = new Promise(() => {});
