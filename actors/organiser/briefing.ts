import type { Preferences } from '../../protocol/organiser/messages.js';
import type { Lesson } from '../../protocol/organiser/records.js';
import { evidenceLine, wrapEvidence, type EvidenceItem } from '../../agent/text/evidence.js';
import { thatFit } from '../../agent/text/clip.js';

const MAX_CHARS_OF_A_PART = 2000;
const LATEST_REMARKS = 3;

const HEADING =
  "The user's profile, and what they have taught you. Let it shape how you work where it fits. " +
  'Your task follows it.';

/** What the user prefers, to come before a task. */
export function briefingOf({ profile, lessons }: Preferences): string {
  const entries = profile.toReversed().map(({ key, value }) => ({ source: 'profile', key, value }));
  const strategies = bestFirst(lessons).filter(({ strategy }) => strategy);
  const remarks = lessons.filter(({ strategy }) => !strategy).slice(-LATEST_REMARKS);
  const taught = [...strategies, ...remarks].map(({ strategy, feedback }) =>
    strategy ? { source: 'feedback', strategy } : { source: 'feedback', feedback },
  );
  const items = [entries, taught].flatMap(withinItsRoom);
  return items.length === 0 ? '' : `${HEADING}\n${wrapEvidence('preferences', items)}\n\n`;
}

/** By support, and then the latest first. */
export function bestFirst(lessons: Lesson[]): Lesson[] {
  return lessons.toSorted((left, right) => right.support - left.support || right.id - left.id);
}

function withinItsRoom(part: EvidenceItem[]): EvidenceItem[] {
  return thatFit(part, MAX_CHARS_OF_A_PART, (item) => evidenceLine(item).length);
}
