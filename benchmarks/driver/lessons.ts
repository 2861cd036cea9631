// Heuristics in a run: which rules a task is given, and what its outcome says about them.
import { leakTest } from '../../actors/heuristics/leaks.js';
import { Picker } from '../../actors/heuristics/picker.js';
import { keyOf } from '../../actors/heuristics/rule.js';
import { areNearDuplicates } from '../../actors/heuristics/rule-store.js';
import { hashOfQuestion } from '../../actors/heuristics/terms.js';
import type { Address } from '../../protocol/address.js';
import {
  FrozenSet,
  type FrozenRule,
  type Lesson,
  type Proposal,
} from '../../protocol/heuristics.js';
import type { Effort } from '../../protocol/task.js';
import type { Files } from '../../runtime/actor.js';
import { cachedFileReader } from '../../runtime/file-cache.js';
import type { LearningTarget, PlannedTask } from './messages.js';

/** A run's frozen set of rules. */
export class Hints {
  private readonly picker: Picker;
  private readonly texts: Map<string, string>;

  constructor(set: FrozenSet) {
    this.picker = new Picker(set);
    this.texts = new Map(set.rules.map(({ id, rule }) => [id, rule]));
  }

  for({ id, question, attachment, truth }: PlannedTask): FrozenRule[] {
    const fileName = attachment?.name;
    return this.picker.pick({ taskId: id, question, fileName, isScored: truth !== null });
  }

  hasRuleLike(text: string): boolean {
    return [...this.texts.values()].some((rule) => areNearDuplicates(rule, text));
  }

  textsOf(ids: string[]): string[] {
    return ids.flatMap((id) => this.texts.get(id) ?? []);
  }
}

export const readHints: (files: Files, hash: string) => Promise<Hints> = cachedFileReader(
  (content) => new Hints(FrozenSet.parse(content)),
);

export interface AnsweredTask {
  job: number;
  task: PlannedTask;
  coordinator: Address;
  correct: boolean | null;
  /** False if its outcome may be that of an outage, and so says nothing of its rules. */
  isFair: boolean;
  seconds: number;
  /** The rules that were in its prompt. */
  hints: string[];
}

/** Not if something went wrong around the agent, such as a helper's model or most of its tools. */
export function isFairTest({ warnings = [], toolErrors = 0, toolCalls }: Effort): boolean {
  return warnings.length === 0 && toolErrors <= toolCalls / 2;
}

/** What a task teaches before any model has reflected on it. */
export function lessonOf(
  { task, correct, isFair, hints }: AnsweredTask,
  target: LearningTarget,
): Lesson {
  return {
    taskId: task.id,
    question: hashOfQuestion(task.question),
    cohort: `${target.cohort}.${task.level}`,
    correct: isFair ? correct : null,
    applied: hints.map(keyOf),
    proposals: [],
  };
}

export function withoutLeaks(proposals: Proposal[], answers: string[]): Proposal[] {
  const leaks = leakTest(answers);
  return proposals
    .filter(({ rule }) => !leaks(rule))
    .map(({ rule, keywords }) => ({ rule, keywords: keywords.filter((word) => !leaks(word)) }))
    .filter(({ keywords }) => keywords.length > 0);
}
