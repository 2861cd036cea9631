import type { ChainSkill } from '../../../protocol/skills.js';
import type { Handover } from '../delegate.js';
import { failed, type Outcome, type SkillRun } from '../run.js';
import { failureOf, ownTask, runMember, taskWithReplies, type MemberResult } from './members.js';

/** Each step is an ask, so a resumed chain goes on at the step that it had reached. */
export async function runChain(chain: ChainSkill, run: SkillRun): Promise<Outcome> {
  const results: MemberResult[] = [];
  for (const [index, skill] of chain.steps.entries()) {
    const result = await runMember(
      run,
      `step-${index + 1}`,
      handoverTo(skill, results, chain, run),
    );
    if (!result.isDone && chain.onFailure === 'stop') return failed(failureOf(result));
    results.push(result);
  }
  const failures = results.filter(({ isDone }) => !isDone).map(failureOf);
  const reply = results.findLast(({ isDone }) => isDone);
  const text = [...(reply ? [reply.text] : []), ...failures].join('\n\n');
  return { isDone: results.at(-1)?.isDone ?? false, text };
}

function handoverTo(
  skill: string,
  earlier: MemberResult[],
  { pass }: ChainSkill,
  run: SkillRun,
): Handover {
  if (pass === 'all' && earlier.length > 0) return taskWithReplies(run, skill, earlier);
  const last = earlier.findLast(({ isDone }) => isDone);
  if (!last) return ownTask(run, skill);
  return { skill, task: last.text || '(nothing)', followsToolOutput: true };
}
