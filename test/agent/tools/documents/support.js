import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { follow } from '../../../../dist/agent/tools/permissions/paths.js';
import { documentTools } from '../../../../dist/agent/tools/documents/index.js';
import { findProgram } from '../../../../dist/agent/tools/find-program.js';
import { Resources } from '../../../../dist/agent/tools/resources.js';
import { systemTools } from '../../../../dist/agent/tools/system/index.js';
import { Toolbox } from '../../../../dist/agent/tools/toolbox.js';
import { withFolder } from '../../../support/folder.js';
import { testIf } from '../../../support/shared.js';

const { PATH } = process.env;

/** Gives a `test` that skips without these programs, except in CI. */
export function testWith(test, ...programs) {
  const lacking = programs.filter((name) => !findProgram(name, PATH));
  return testIf(test, lacking.length === 0 || process.env.CI, `no ${lacking} on PATH`);
}

/** The tools as a new process has them. A call reaches only the paths that it declared. */
export function rigAt(folder, options = {}) {
  const { user = 'ann', variables, allowHosts = [], onRisk } = options;
  const machine = { home: join(folder, 'home'), environment: { PATH, ...variables } };
  const job = { folder, user, origin: { kind: 'ask', id: 'job' } };
  const risks = [];

  const asGated = (tool) => ({
    ...tool,
    async run(input, context) {
      const { reads = [], writes = [], risk } = (await tool.needs?.(input, job)) ?? {};
      if (risk) risks.push(risk);
      if (risk) await onRisk?.(risk);
      const resolvePath = (path) => {
        if (![...reads, ...writes].includes(path)) throw new Error(`${path} was not declared`);
        return follow(folder, path);
      };
      return tool.run(input, { ...context, job, resolvePath, approved: risk });
    },
  });
  const tools = [...documentTools(machine), ...systemTools(machine, allowHosts)];
  const toolbox = new Toolbox(tools.map(asGated));
  const { hold } = new Resources();
  const call = async (name, args = {}, signal = new AbortController().signal) =>
    (await toolbox.run(name, args, { signal, hold })).text;
  return { folder, risks, call, read: (path) => readFile(join(folder, path)) };
}

export function withRig(files, use, options) {
  return withFolder(files, (folder) => use(rigAt(folder, options)));
}

export function evidenceIn(text) {
  const lines = text.split('\n').filter((line) => line.startsWith('{'));
  return lines.map((line) => JSON.parse(line));
}
