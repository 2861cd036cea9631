import type { ParallelSkill } from '../../../protocol/skills.js';
import { done, failed, type Outcome, type SkillRun } from '../run.js';
import { askMember, count, failureOf, ownTask, runMember, taskWithReplies } from './members.js';

/** A branch that fails is noted in its place. The whole fails only if all do. */
export async function runParallel(
  { branches, merge }: ParallelSkill,
  run: SkillRun,
): Promise<Outcome> {
  const limits = run.spending.left(branches.length);
  const results = await Promise.all(
    branches.map((skill, index) =>
      askMember(run, `branch-${index + 1}`, { ...ownTask(run, skill), limits }),
    ),
  );
  count(run, ...results);

  const texts = results.map((result) => (result.isDone ? result.text : failureOf(result)));
  if (!results.some(({ isDone }) => isDone)) return failed(texts.join('\n\n'));
  if (merge === 'tuple') return done(JSON.stringify(texts, null, 2));
  if (merge === 'concat') return done(texts.join('\n\n'));
  const merged = await runMember(run, 'merge', taskWithReplies(run, merge.skill, results));
  return merged.isDone ? merged : failed(failureOf(merged));
}
