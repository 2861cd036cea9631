import type { Account } from '../../agent/loop/account.js';
import { NO_NOTES } from '../../agent/loop/compacted-notes.js';
import { Helper } from '../../agent/loop/helper.js';
import type { Agent, Monitor, NextStep } from '../../agent/loop/loop.js';
import { cutTo, turnsWithin } from '../../agent/loop/size.js';
import { superviseStepName } from '../../agent/loop/step-names.js';
import { evidenceLine } from '../../agent/text/evidence.js';
import type { ToolResult } from '../../agent/tools/toolbox.js';
import { fingerprint } from '../../protocol/codec.js';
import { supervisorContract, type Review, type Team, type Verdict } from '../../protocol/team.js';
import type { ActorContext } from '../../runtime/actor.js';
import { isPlaceholder } from '../supervisor/placeholder.js';
import { extractAnswer, unwrap } from './extract-answer.js';

/** The strong tier is expensive, and most questions are answered sooner. */
const FIRST_REVIEW_AT_CALLS = 8;
const FRUITLESS_CALLS_TO_STALL = 3;

const RECENT_TURNS = 8;
const RECENT_TURNS_BYTES = 20_000;
const MAX_QUESTION_BYTES = 100_000;

/** The agent's side: decides when the supervisor has something to judge, and refuses placeholders. */
export class Supervision implements Monitor {
  private readonly supervisor: Helper<Review, Verdict>;
  private readonly seenResults = new Set<string>();
  private fruitlessCalls = 0;
  private isReviewDue = false;
  private placeholdersInARow = 0;
  private verdict: Verdict | undefined;

  constructor(
    context: ActorContext,
    account: Account,
    private readonly team: Team,
  ) {
    this.supervisor = new Helper(supervisorContract, {
      context,
      account,
      needs: team.needs.strong,
    });
  }

  get bestReply(): string | undefined {
    const best = this.verdict?.bestAnswer;
    return best ? `FINAL ANSWER: ${best}` : undefined;
  }

  get guidance(): string | undefined {
    // The count makes each note differ, or a model at temperature 0 would never change its reply.
    if (this.placeholdersInARow > 0) {
      return (
        `Your last reply gave up, and that is no answer (refused ${this.placeholdersInARow} in a row). ` +
        'You have tool calls left: try another way, or give your best concrete guess.'
      );
    }
    const { status, bestAnswer, guidance: advice } = this.verdict ?? {};
    if (status === 'finalize') {
      return (
        `A reviewer, who saw only part of your work, thinks that the answer is ${evidenceLine(bestAnswer ?? '')}. ` +
        'Check that against your results, and trust them if they differ.'
      );
    }
    return advice ? `A reviewer of your progress suggests: ${evidenceLine(advice)}` : undefined;
  }

  accepts(reply: string): boolean {
    const { text, isMarked } = extractAnswer(reply);
    if (!isPlaceholder(unwrap(text), { isMarked })) return true;
    this.placeholdersInARow++;
    return false;
  }

  async review(turn: string, results: ToolResult[], agent: Agent): Promise<NextStep> {
    const { goal, view, runner, compaction } = agent;
    this.placeholdersInARow = 0;
    for (const result of results) this.noteResult(result);
    if (runner.calls < FIRST_REVIEW_AT_CALLS || !this.isReviewDue) return 'continue';

    this.isReviewDue = false;
    const verdict = await this.supervisor.consult(superviseStepName(turn), {
      question: cutTo(goal, MAX_QUESTION_BYTES),
      notes: compaction?.notes ?? NO_NOTES,
      turns: turnsWithin(view.history.slice(-RECENT_TURNS), RECENT_TURNS_BYTES),
      windowTokens: this.team.windowTokens.strong,
      toolCalls: runner.calls,
      callsLeft: runner.callsLeft,
      fruitlessCalls: this.fruitlessCalls,
    });
    this.verdict = verdict ?? (this.verdict && { ...this.verdict, guidance: '' });
    if (verdict?.status !== 'finalize') return 'continue';
    return verdict.isAdvice ? 'last-turn' : 'end';
  }

  /** A review is due after a result that has not been seen before, and once after a stall. */
  private noteResult({ text, outcome }: ToolResult): void {
    const key = outcome === 'ok' || outcome === 'program-failed' ? fingerprint(text) : undefined;
    const isNew = key !== undefined && !this.seenResults.has(key);
    if (isNew) this.seenResults.add(key);
    this.fruitlessCalls = isNew ? 0 : this.fruitlessCalls + 1;
    this.isReviewDue ||= isNew || this.fruitlessCalls === FRUITLESS_CALLS_TO_STALL;
  }
}
