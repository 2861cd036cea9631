import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkCall, runChecked } from '../../../../dist/actors/skills/gate.js';
import { projectTools } from '../../../../dist/agent/tools/project/index.js';
import { shellTools } from '../../../../dist/agent/tools/shell/index.js';
import { Toolbox } from '../../../../dist/agent/tools/toolbox.js';
import { withFolder } from '../../../support/folder.js';

const ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Ada',
  GIT_AUTHOR_EMAIL: 'ada@example.org',
  GIT_COMMITTER_NAME: 'Ada',
  GIT_COMMITTER_EMAIL: 'ada@example.org',
};

/** The tools in one folder, with a user who allows everything. */
class Rig {
  /** What the last call asked the user. */
  asked = [];
  /** Runs while a call waits for its approval. */
  meanwhile = () => {};
  signal = new AbortController().signal;
  secrets = [];

  constructor(root) {
    this.root = root;
    this.job = { folder: join(root, 'work'), user: 'ada' };
    this.machine = { environment: { ...ENVIRONMENT }, home: join(root, 'lilith') };
    mkdirSync(this.job.folder, { recursive: true });
  }

  path(name) {
    return join(this.root, 'work', name);
  }

  read(name) {
    return readFileSync(this.path(name));
  }

  write(files, mode) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content, { mode });
    }
  }

  /** Runs a script in the folder, as the user would. */
  sh(script) {
    const options = { cwd: this.path('.'), env: ENVIRONMENT, encoding: 'utf8', stdio: 'pipe' };
    return execFileSync('/bin/sh', ['-ec', script], options).trim();
  }

  result(name, args = {}, more = []) {
    const { job, machine, secrets, signal } = this;
    this.asked = [];
    const tools = [...projectTools(machine), ...shellTools(machine), ...more].map((tool) => ({
      ...tool,
      run: async (input, context) => {
        const bounds = { job, home: machine.home, sources: this.sources };
        const { risks, ...checked } = await checkCall(tool, input, bounds, secrets);
        this.asked = risks;
        this.meanwhile();
        return runChecked(tool, input, { ...context, ...checked, job }, secrets);
      },
    }));
    return new Toolbox(tools).run(name, args, { signal });
  }

  async call(...call) {
    return (await this.result(...call)).text;
  }
}

export function withRig(files, use) {
  return withFolder({}, (root) => {
    const rig = new Rig(root);
    rig.write(files);
    return use(rig);
  });
}
