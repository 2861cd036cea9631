import type { Asked } from './asked.js';
import { tidyList } from './lists.js';
import { tidyPhrase } from './phrases.js';
import { withoutFrame } from './prose.js';
import { bareNumber } from './quantities.js';
import { unwrap } from './wrappers.js';

/** Rules leave longer text alone, which also bounds what their patterns can cost. */
export const MAX_ANSWER_CHARS = 2_000;

/** Applies the rules. Each acts only where the question shows the present form to be wrong. */
export function tidy(text: string, asked: Asked): string {
  if (text.length > MAX_ANSWER_CHARS) return text;
  const answer = unwrap(withoutFrame(unwrap(text, asked), asked), asked);
  const tidyItem = (item: string): string => {
    const inner = unwrap(item, asked);
    return bareNumber(inner, asked) ?? tidyPhrase(inner, asked);
  };
  return tidyList(answer, asked, tidyItem) ?? tidyItem(answer);
}
