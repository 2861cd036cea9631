// Heuristics: rules of method that are learned from finished tasks and put into later prompts.
// The library actor keeps them, reflection proposes new ones, and `Picker` chooses for a question.
import { readFile } from 'node:fs/promises';
import { decode, fingerprint } from '../../protocol/codec.js';
import {
  GivenRule,
  libraryContract,
  type Lesson,
  type LibraryReply,
} from '../../protocol/heuristics.js';
import { defineActor, type Keyspace } from '../../runtime/actor.js';
import { afterUse, expectationOf, type Tally } from './confidence.js';
import { ruleAt, RuleStore, storeRule } from './rule-store.js';

/** What a task has been counted for, in any run. */
interface Counted {
  rules: string[];
  cohorts: string[];
}

/** Keeps the rules and their records. It calls no model. */
export const library = defineActor({
  ...libraryContract,
  longLived: true,

  async receive(message, { keyspace, files }): Promise<LibraryReply> {
    // Not a step, which would cost each message a flush: the time goes only into the keyspace.
    const now = new Date().toISOString();
    if (message.type === 'import') {
      const list = GivenRule.array().parse(
        decode(await readFile(await files.pathOf(message.file))),
      );
      return (await RuleStore.open(keyspace, now)).import(list);
    }
    for (const lesson of message.lessons) await countOutcome(lesson, keyspace, now);
    await addProposals(message.lessons, keyspace, now);
    return { kind: 'learned' };
  },
});

/** A task moves each rule once, and each cohort once, whichever runs it comes in. */
async function countOutcome(lesson: Lesson, keyspace: Keyspace, now: string): Promise<void> {
  const { correct, cohort } = lesson;
  if (correct === null) return;
  const taskKey = `task/${fingerprint(lesson.taskId, lesson.question)}`;
  const cohortKey = `cohort/${cohort}`;
  const [counted = { rules: [], cohorts: [] }, tally = { right: 0, total: 0 }] = await Promise.all([
    keyspace.get<Counted>(taskKey),
    keyspace.get<Tally>(cohortKey),
  ]);

  const use = { correct, expected: expectationOf(tally) };
  for (const key of lesson.applied) {
    const rule = counted.rules.includes(key) ? undefined : await ruleAt(keyspace, key);
    // A run keeps its frozen set, so it may still apply a rule that has retired.
    if (!rule || rule.retired_at !== null) continue;
    storeRule(keyspace, afterUse(rule, use), now);
    counted.rules.push(key);
  }
  if (!counted.cohorts.includes(cohort)) {
    keyspace.set(cohortKey, { right: tally.right + Number(correct), total: tally.total + 1 });
    counted.cohorts.push(cohort);
  }
  keyspace.set(taskKey, counted);
}

async function addProposals(lessons: Lesson[], keyspace: Keyspace, now: string): Promise<void> {
  if (lessons.every(({ proposals }) => proposals.length === 0)) return;
  const store = await RuleStore.open(keyspace, now);
  for (const { proposals, taskId, question, correct } of lessons) {
    const source = { source_task_id: taskId, source_question: question, success: correct };
    for (const { isRepeat, ...proposal } of proposals) {
      store.learn({ ...proposal, origin: 'learned', ...source }, { isRepeat });
    }
  }
}
