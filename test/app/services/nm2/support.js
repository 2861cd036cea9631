import * as assert from 'uvu/assert';
import { scenarioReply } from '../../../../dist/benchmarks/sample/scenario-replies.js';

export const NO_MODEL = { LILITH_MODEL: undefined, OPENAI_BASE_URL: undefined };

/** The bundled scripted model's reply, from a test's own server. */
export const asBundled = (request) => ({ message: scenarioReply(request) });

export function startRun(project, flags, options) {
  const common = ['--run-id', 'r1', '--workers', '1', '--json'];
  return project.start(['nm2', 'run', ...flags, ...common], options);
}

/** The summary of a run that must finish. */
export async function summaryOf(project, flags, options) {
  const { code, stderr, json } = await startRun(project, flags, options).ended;
  assert.is(code, 0, stderr);
  return json;
}

export async function rowsOf(project, name) {
  const lines = (await project.read(`home/runs/r1/${name}.jsonl`)).trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}
