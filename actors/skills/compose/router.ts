import type { RouterSkill } from '../../../protocol/skills.js';
import { clip } from '../../../agent/text/clip.js';
import { hasPhrase, splitWords } from '../../../agent/text/words.js';
import { failed, type Outcome, type SkillRun } from '../run.js';
import { failureOf, ownTask, runMember } from './members.js';

const MAX_VERDICT_CHARS = 2000;
const MAX_QUOTED_CHARS = 200;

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
