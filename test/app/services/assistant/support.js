import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Assistant } from '../../../../dist/app/services/assistant/assistant.js';
import { Home } from '../../../../dist/app/settings/environment.js';
import { Catalogue } from '../../../../dist/protocol/skills.js';
import { until } from '../../../support/until.js';
import { withProject } from '../../support/project.js';

/** A skill whose instructions are its name, so that a scripted model can tell who asks. */
export function agent(name, fields = {}) {
  return { type: 'agent', name, instructions: name, maxToolCalls: 10, ...fields };
}

/** The first skill is the root. */
export function catalogueOf(...skills) {
  return Catalogue.parse({ root: skills[0].name, skills });
}

/** A real assistant in this process, with a scripted model. Each job has a folder of its own. */
export class Rig {
  activity = [];
  warnings = [];
  #jobs = 0;

  constructor(project, model) {
    Object.assign(this, { project, model });
  }

  async open(variables = {}, settings = {}) {
    const environment = { ...this.project.env, PATH: process.env.PATH, ...variables };
    const file = { path: this.project.path('lilith.yml'), config: {} };
    this.user = { environment, home: new Home(environment), file, ...settings };
    const onActivity = (activity) => this.activity.push(activity);
    const warn = (warning) => this.warnings.push(warning);
    this.assistant = await Assistant.open(this.user, { onActivity, warn });
  }

  /** A new job, with these files in its folder. It does not begin until `run`. */
  async job(skills, { files = {}, ...fields } = {}) {
    const name = `job.${++this.#jobs}`;
    const folder = join(await realpath(this.project.folder), name);
    await mkdir(folder);
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content);
    }
    const origin = { kind: 'ask', id: name };
    const job = { name, folder, origin, task: 'Go.', unapproved: 'wait', ...fields };
    return {
      folder,
      read: (path) => readFile(join(folder, path), 'utf8'),
      run: () => this.assistant.run({ ...job, catalogue: catalogueOf(...skills) }),
    };
  }

  async nextApproval() {
    let pending;
    await until(async () => (pending = await this.assistant.approvals.pending()).length > 0);
    return pending[0];
  }
}

/** One rig for a whole uvu suite. `rig()` returns it. */
export function sharedAssistant(test, variables, settings) {
  let rig;
  let finish;
  let ended;
  test.before(
    () =>
      new Promise((ready, fail) => {
        ended = withProject([], async (project, model) => {
          rig = new Rig(project, model);
          await rig.open(variables, settings);
          await new Promise((resolve) => ready((finish = resolve)));
          await rig.assistant.close();
        });
        ended.catch(fail);
      }),
  );
  test.after(() => (finish(), ended));
  return () => rig;
}
