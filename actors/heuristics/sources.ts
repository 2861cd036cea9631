// The tasks that a rule was learned from. Each is known by its id, and by its question's hash.
import { MAX_OTHER_SOURCES, type GivenRule, type Rule } from '../../protocol/heuristics.js';
import { hashOfQuestion } from './terms.js';

type Sourced = Pick<GivenRule, 'source_task_id' | 'source_question' | 'other_sources'>;

export interface Question {
  id: string;
  question: string;
}

function sourcesOf({ source_task_id, source_question, other_sources = [] }: Sourced): string[] {
  return [source_task_id, source_question, ...other_sources].flatMap((source) => source ?? []);
}

export function learnedFrom<Kind extends Sourced>(tasks: Question[], rules: Kind[]): Kind[] {
  const learned = rules.filter((rule) => sourcesOf(rule).length > 0);
  if (learned.length === 0) return [];
  const known = new Set(tasks.flatMap(({ id, question }) => [id, hashOfQuestion(question)]));
  return learned.filter((rule) => sourcesOf(rule).some((source) => known.has(source)));
}

/** The sources of both. None is dropped, so a rule is never used on a task that it came from. */
export function mergedSources(known: Rule, given: Sourced): Pick<Rule, keyof Sourced> {
  const first = {
    source_task_id: known.source_task_id ?? given.source_task_id ?? null,
    source_question: known.source_question ?? given.source_question ?? null,
  };
  const others = new Set([...sourcesOf(known), ...sourcesOf(given)]);
  for (const source of sourcesOf(first)) others.delete(source);
  if (others.size === 0) return first;
  return { ...first, other_sources: [...others].slice(0, MAX_OTHER_SOURCES) };
}
