import { leakTest } from '../../../actors/heuristics/leaks.js';
import { keyOf } from '../../../actors/heuristics/rule.js';
import { hashOfQuestion } from '../../../actors/heuristics/terms.js';
import type { Address } from '../../../protocol/address.js';
import type { Lesson, Proposal } from '../../../protocol/heuristics.js';
import type { PlannedTask } from '../messages.js';
import type { Course } from './state.js';

export interface AnsweredTask {
  job: number;
  task: PlannedTask;
  coordinator: Address;
  correct: boolean | null;
  seconds: number;
  /** The rules that were in its prompt. */
  hints: string[];
}

/** What a task teaches before any model has reflected on it. */
export function lessonOf({ task, correct, hints }: AnsweredTask, course: Course): Lesson {
  return {
    taskId: task.id,
    question: hashOfQuestion(task.question),
    cohort: `${course.cohort}.${task.level}`,
    correct,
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
