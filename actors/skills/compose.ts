import { clip } from '../../agent/text/clip.js';
import { wrapEvidence } from '../../agent/text/evidence.js';
import { hasPhrase, splitWords } from '../../agent/text/words.js';
import {
  MAX_TASK_CHARS,
  type ChainSkill,
  type ParallelSkill,
  type RouterSkill,
  type SkillResult,
} from '../../protocol/skills.js';
import { askSkill, type Handover } from './delegate.js';
import { done, failed, type Outcome, type SkillRun } from './run.js';

/** Leaves room for the note of what was cut. */
const MAX_MEMBER_TASK_CHARS = MAX_TASK_CHARS - 100;
const MAX_CHARS_OF_ALL_REPLIES = 80_000;

export type MemberResult = SkillResult & { skill: string };

const MAX_VERDICT_CHARS = 2000;
const MAX_QUOTED_CHARS = 200;

/** The handover of the composed skill's own task, as it was given. */
export function ownTask({ call }: SkillRun, skill: string): Handover {
  const { task, history, followsToolOutput = false } = call;
  return { skill, task, history, followsToolOutput };
}

export async function askMember(
  run: SkillRun,
  stepName: string,
  handover: Handover,
): Promise<MemberResult> {
  const { skill } = handover;
  const task = clip(handover.task, MAX_MEMBER_TASK_CHARS);
  return { ...(await askSkill(run, stepName, { ...handover, task })), skill };
}

/** Counts members that ran at the same time. */
export function count({ spending: { account } }: SkillRun, ...results: MemberResult[]): void {
  for (const { usage, warnings = [] } of results) {
    account.addDelegated(usage);
    for (const warning of warnings) account.warn(warning);
  }
  account.ms += 1000 * Math.max(...results.map(({ seconds }) => seconds));
}

export async function runMember(
  run: SkillRun,
  stepName: string,
  handover: Handover,
): Promise<MemberResult> {
  const result = await askMember(run, stepName, handover);
  count(run, result);
  return result;
}

/** The composed skill's task, followed by what these members made of it. */
export function taskWithReplies(run: SkillRun, skill: string, results: MemberResult[]): Handover {
  const maxChars = Math.floor(MAX_CHARS_OF_ALL_REPLIES / results.length);
  const replies = results.map(({ skill, isDone, text }) => ({
    from: skill,
    [isDone ? 'reply' : 'failed']: clip(text, maxChars),
  }));
  const task = `${run.call.task}\n\n${wrapEvidence('results_so_far', replies)}`;
  return { skill, task, followsToolOutput: true };
}

export function failureOf({ skill, text }: MemberResult): string {
  return `${skill} failed. ${text}`;
}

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

export async function runRouter(router: RouterSkill, run: SkillRun): Promise<Outcome> {
  const { classifier, routes, otherwise } = router;
  const labels = routes.map(({ label }) => label).join(', ');
  const task = `${run.call.task}\n\nReply with only the name of the best route: ${labels}.`;
  const verdict = await runMember(run, 'classify', { ...ownTask(run, classifier), task });
  if (!verdict.isDone && !otherwise) return failed(failureOf(verdict));

  const skill = (verdict.isDone ? routeNamedIn(verdict.text, router) : undefined) ?? otherwise;
  if (!skill) {
    const said = JSON.stringify(clip(verdict.text, MAX_QUOTED_CHARS));
    return failed(`The classifier said ${said}, which is not one of ${labels}. No default is set.`);
  }
  const result = await runMember(run, 'route', ownTask(run, skill));
  return result.isDone ? result : failed(failureOf(result));
}

/** A verdict that names several routes names none, unless one name holds the others. */
function routeNamedIn(verdict: string, { routes }: RouterSkill): string | undefined {
  const said = verdict.slice(0, MAX_VERDICT_CHARS);
  const exact = routes.find(({ label }) => label === verdict.trim());
  const named = routes.filter(({ label }) => mentions(said, label));
  const fullest = named.find(({ label }) => named.every((other) => mentions(label, other.label)));
  return (exact ?? fullest)?.skill;
}

/** A label without words, such as an emoji, must be the whole text. */
function mentions(text: string, label: string): boolean {
  return text === label || hasPhrase(splitWords(text), splitWords(label));
}
