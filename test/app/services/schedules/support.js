import { calls, says } from '../../support/model.js';
import { agent } from '../assistant/support.js';
import { ASSISTANT_TOOL_NAMES } from '../../../../dist/app/host/assistant/tools.js';

const FAMILY = /^(task|memory|schedule|event|profile|learning)_|^(notify|read_file|write_file)$/;

export const CLERK = agent('clerk', {
  tools: ASSISTANT_TOOL_NAMES.filter((name) => FAMILY.test(name)),
  maxToolCalls: 30,
});

/** A task that tells `obey` which calls to make, one a turn. */
export const script = (...list) => `Do ${JSON.stringify(list)}`;

/** A model that makes the calls of its task's script, and replies with their results as JSON. */
function obey({ question, results }) {
  const next = JSON.parse(/^Do (.*)$/m.exec(question)?.[1] ?? '[]')[results.length];
  return next ? calls(next) : says(JSON.stringify(results));
}

/** Runs the calls as one job, and returns their results. */
export async function perform(rig, list, fields) {
  rig.model.decide = obey;
  const job = await rig.job([CLERK], { task: script(...list), unapproved: 'deny', ...fields });
  return Object.assign(JSON.parse((await job.run()).text), { folder: job.folder });
}
