// What follows a forgetting: other records lose the values, and the answering model is told.
import { clip } from '../../../agent/text/clip.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { normalise } from '../../../agent/text/words.js';
import { MemoryRefusal, type MemoryRecord } from '../../../protocol/memory/index.js';
import type { Memory } from '../client.js';
import { hasCue } from '../language/cues.js';
import { standingKindOf } from '../language/standing.js';
import { USER, type Fact } from '../language/statement.js';
import { holds, without } from '../language/wording.js';
import { isNamed, type Held } from './grounding.js';
import type { LearnReport, UserTurn } from './types.js';

const MAX_NAMED = 50;
const MAX_NAME_CHARS = 100;
const UNNAMED = 'a record with no attribute';

const SOME =
  'Because of the message below, your memory has just forgotten what it held under these attributes, and nothing else. Do not repeat the values.';
const NONE =
  'Nothing was forgotten from your memory in this turn. If the message below asks you to forget something, say so, and do not claim that you have unless a tool does it.';
const PARTLY = 'Not all of the memory could be checked, so say that more may remain.';

/** A name, a long number or a matter of health. "Red" and "2" recur by chance. */
function isDistinctive({ value, text, memory_type }: MemoryRecord): boolean {
  const isStanding = memory_type === 'standing' || !!standingKindOf(normalise(text));
  return value.length > 1 && (isStanding || /\p{Lu}|\d{3}/u.test(value));
}

/** Leaves a gap for forgotten values in the entity's other facts, as in "My … keeps me at home". */
export async function removeMentions(
  memory: Memory,
  forgotten: readonly MemoryRecord[],
  held: readonly Held[],
): Promise<void> {
  const secrets = forgotten.filter(isDistinctive);
  for (const { record_id, entity, attribute, value, text } of held) {
    const lower = text.toLowerCase();
    const values = secrets
      .filter((old) => lower.includes(old.value.toLowerCase()) && isNamed(old.entity, entity))
      .map((old) => old.value)
      .filter((old) => !holds(`${entity} ${attribute} ${value}`, old));
    if (!entity || values.length === 0) continue;
    try {
      // The text that the learner saw may have been cut short.
      const whole = (await memory.record({ record_id })).text;
      const rest = without(whole, values, value);
      if (rest !== whole) await memory.correct({ record_id, text: rest, value });
    } catch (error) {
      // It has been forgotten or replaced itself.
      if (!(error instanceof MemoryRefusal)) throw error;
    }
  }
}

/** A name may hold a value, as "peanut allergy" does. */
export function attributesOf(forgotten: readonly Fact[]): string[] {
  const values = forgotten.map(({ value }) => value);
  const names = forgotten.map(({ entity, attribute, value }) => {
    if (!attribute) return UNNAMED;
    const name = without(
      entity === USER || !entity ? attribute : `${entity}, ${attribute}`,
      values,
    );
    return clip(without(name, value.match(/[\p{L}\p{N}]{3,}/gu) ?? []), MAX_NAME_CHARS);
  });
  return [...new Set(names)].slice(0, MAX_NAMED);
}

/** Undefined for a turn that neither forgot anything nor seems to ask for it. */
export function noteOn(turn: UserTurn, learned: LearnReport | null): string | undefined {
  if (learned?.outcome === 'repeat') return undefined;
  const { forgotten_attributes: attributes = [], asks_to_forget, is_partial } = learned ?? {};
  if (attributes.length === 0 && !asks_to_forget && !hasCue(turn.text, 'forgetting')) {
    return undefined;
  }
  const items = attributes.map((forgotten) => ({ forgotten }));
  const heading = [items.length > 0 ? SOME : NONE, ...(is_partial ? [PARTLY] : [])].join(' ');
  return `${heading}\n${wrapEvidence('memory_changes', items.length > 0 ? items : [{ forgotten: null }])}`;
}
