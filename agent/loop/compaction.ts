import {
  compactorContract,
  type Digest,
  type Notes,
  type OldTurns,
  type Team,
} from '../../protocol/team.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { ToolSpec } from '../model/model.js';
import type { Account } from './account.js';
import { NO_NOTES, sharesOf, showNotes } from './compacted-notes.js';
import { Helper } from './helper.js';
import type { ViewCompaction } from './model-caller.js';
import { RECALL_SPEC, withOriginalCalls } from './recall.js';
import { cutTo, turnsWithin } from './size.js';
import type { CompactionSettings } from './spec.js';
import type { View } from './view.js';

/** Shares of the budget. Together they leave room for the opening within half of it. */
const NOTES_SHARE = 0.25;
const RECENT_TURNS_SHARE = 0.2;

/** The notes do not get less room than they have, and this much more, for the sake of halving. */
const MIN_NOTES_GROWTH_BYTES = 2000;

/** These keep a request within the limit of a message. */
const MAX_TURNS_BYTES = 400_000;
const MAX_QUESTION_BYTES = 8000;

/** The run's settings, for an agent that gets this share of its context budget. */
export function compactionFor(team?: Team, share = 1): CompactionSettings | undefined {
  if (!team?.contextBudgetBytes) return undefined;
  return {
    budgetBytes: team.contextBudgetBytes * share,
    needs: team.needs.cheap,
    windowTokens: team.windowTokens.cheap,
  };
}

interface Parts extends CompactionSettings {
  context: ActorContext;
  account: Account;
  view: View;
  goal: string;
  /** In a fork, whether the original run compacted at this step. */
  wasTaken?: (stepName: string) => boolean | undefined;
}

/** The agent's side: decides when old turns go to the compactor, and puts its notes in their place. */
export class Compaction implements ViewCompaction {
  notes: Notes = NO_NOTES;
  private readonly compactor: Helper<OldTurns, Digest>;
  /** The same list each time, so that the model client writes it only once. */
  private readonly withRecall = new Map<readonly ToolSpec[], readonly ToolSpec[]>();

  constructor(private readonly parts: Parts) {
    this.compactor = new Helper(compactorContract, parts);
  }

  /** A short task never pays for the schema of a tool that it cannot use. */
  extend(tools: readonly ToolSpec[]): readonly ToolSpec[] {
    if (!this.parts.view.isAbridged) return tools;
    const extended = this.withRecall.get(tools) ?? [...tools, RECALL_SPEC];
    this.withRecall.set(tools, extended);
    return extended;
  }

  async tidy(stepName: string): Promise<void> {
    const { view, goal, windowTokens, wasTaken } = this.parts;
    const budget = Math.min(view.besideTools(this.parts.budgetBytes), view.maxBytes);
    const isDue = wasTaken?.(stepName) ?? view.bytes > budget;
    const plan = isDue ? planFor(view, budget) : undefined;
    if (!plan) return;

    const { summaryBytes, ledgerBytes, listBytes } = sharesOf(plan.notesBytes);
    const old = view.shown
      .slice(0, plan.oldTurns)
      .map(({ record }) => withOriginalCalls(view, record));
    const digest = await this.compactor.consult(stepName, {
      question: cutTo(goal, MAX_QUESTION_BYTES),
      turns: turnsWithin(old, MAX_TURNS_BYTES),
      windowTokens,
      summaryBytes,
      ledgerBytes,
    });
    if (!digest) return view.shrinkTo(Math.min(view.bytes, budget) / 2, { sparesLatest: true });

    this.notes = digest.notes;
    view.dropOldest(digest.turns);
    const gone = view.history.slice(0, view.history.length - view.shown.length);
    view.setNotes(showNotes(digest.notes, gone, listBytes));
  }
}

/** What halves the view, if its latest turn allows: that stays, since the model has not seen it. */
function planFor(view: View, budget: number): { oldTurns: number; notesBytes: number } | undefined {
  const sizes = view.shown.map(({ bytes }) => bytes);
  const latest = sizes.pop() ?? 0;
  const older = sizes.reduce((sum, bytes) => sum + bytes, 0);
  const fullNotes = budget * NOTES_SHARE;
  // Notes on so little could take more room than it does.
  if (older < fullNotes) return undefined;

  const opening = view.bytes - view.notesBytes - older - latest;
  const room = view.bytes / 2 - opening - latest;
  const canHalve = room >= view.notesBytes + MIN_NOTES_GROWTH_BYTES;
  const notesBytes = canHalve ? Math.min(fullNotes, room) : fullNotes;
  let left = Math.min(room - notesBytes, budget * RECENT_TURNS_SHARE - latest);
  while (sizes.length > 1 && (left -= sizes.at(-1) ?? 0) >= 0) sizes.pop();
  return { oldTurns: sizes.length, notesBytes };
}
