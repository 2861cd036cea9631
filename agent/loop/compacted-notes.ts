import type { Notes, TurnRecord } from '../../protocol/team.js';
import { evidenceLine, wrapEvidence, type EvidenceItem } from '../text/evidence.js';
import { wireBytes } from './size.js';
import { describeCall, RECALL_TOOL } from './recall.js';

export const NO_NOTES: Notes = { summaries: [], facts: [] };

const HEADING = `Your earlier turns were compacted into these notes. ${RECALL_TOOL} gives any result again, whole.`;

/** The heading and the three wrappers. */
const FRAME_BYTES = 600;

/** How a size for all the notes is divided between their parts. */
export function sharesOf(
  notesBytes: number,
): Record<'summaryBytes' | 'ledgerBytes' | 'listBytes', number> {
  const share = (part: number): number => Math.floor(Math.max(0, notesBytes - FRAME_BYTES) * part);
  return { summaryBytes: share(0.35), ledgerBytes: share(0.55), listBytes: share(0.1) };
}

/** What an item adds to a request. */
export function itemBytes(item: EvidenceItem): number {
  return wireBytes(evidenceLine(item));
}

export function showEvidence({ summaries, facts }: Notes): string[] {
  const items = summaries.map((summary) => ({ summary }));
  return [...wrapped('summaries of earlier turns', items), ...wrapped('facts ledger', facts)];
}

/** The notes, and as many of the latest compacted calls as fit in `listBytes`. */
export function showNotes(notes: Notes, gone: TurnRecord[], listBytes: number): string {
  const listed: EvidenceItem[] = [];
  let left = listBytes;
  for (const call of gone.flatMap(({ calls }) => calls).reverse()) {
    const item = describeCall(call);
    left -= itemBytes(item);
    if (left < 0) break;
    listed.unshift(item);
  }
  return [HEADING, ...showEvidence(notes), ...wrapped('latest compacted calls', listed)].join('\n');
}

function wrapped(kind: string, items: EvidenceItem[]): string[] {
  return items.length === 0 ? [] : [wrapEvidence(kind, items)];
}
