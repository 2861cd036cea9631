import { z } from 'zod';
import type { MemoryRecord } from '../../../protocol/memory/index.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { objectIn } from '../../../agent/model/json-reply.js';
import type { Message } from '../../../agent/model/model.js';
import { clip } from '../../../agent/text/clip.js';
import { contentOf } from './recall.js';
import type { Rejection } from './types.js';

/** Of each kind, for one turn. */
const MAX_PROPOSALS = 32;
const MAX_NAME_CHARS = 200;
const MAX_STATEMENT_CHARS = 1000;
const MAX_HELD_TEXT_CHARS = 200;
const MAX_DETAIL_CHARS = 200;

const INSTRUCTIONS = `You keep the long-term memory of one user. You are shown the records that it holds, and then one turn that the user has just said to an assistant. Do not answer the turn. Reply with one JSON object and nothing else:

{"facts": [{"entity": "...", "attribute": "...", "value": "...", "text": "...", "probability": 0.9}],
 "forget": [{"record": 1, "scope": "record", "probability": 0.9}]}

facts: what the turn itself states that will still matter in a later conversation.
- Questions, suppositions, one-off requests, quoted or pasted material, and what the user asks you not to keep are not facts. Never copy a fact from the held records.
- entity is "user" for the speaker, and otherwise the name of the person or thing.
- A new value for a held entity and attribute replaces the old one. To update a record, spell both exactly as it does. For something that adds to it, such as a second allergy, use a new attribute that names the addition.
- value is copied word for word from the turn.
- text is one short sentence that states this fact alone, with no earlier value.
- Write attribute and text in the language of the turn.
- probability, from 0 to 1, is how likely it is that the user would want this remembered.

forget: the held records that the turn asks to have forgotten, or says are no longer true without giving a new value.
- record is the number of a held record. List every record that holds what is to be forgotten.
- scope is "origin" only if the turn asks to forget everything that was said along with that record. Such records have the same origin.
- probability, from 0 to 1, is how likely it is that the turn asks for this.

Most turns need neither: {"facts": [], "forget": []}`;

/** Models write numbers as text, and text as numbers. */
const scalar = z.union([z.string(), z.number()]);
const words = (maxChars: number): z.ZodType<string> =>
  scalar.transform(String).pipe(z.string().trim().min(1).max(maxChars));
const probability = scalar.transform(Number).pipe(z.number().min(0).max(1));

const Fact = z.object({
  entity: words(MAX_NAME_CHARS),
  attribute: words(MAX_NAME_CHARS),
  value: words(MAX_STATEMENT_CHARS),
  text: z.string().trim().max(MAX_STATEMENT_CHARS).catch(''),
  probability,
});
export type Fact = z.infer<typeof Fact>;

const Forget = z.object({
  /** Counts the held records from 1. */
  record: scalar.transform(Number).pipe(z.int()),
  scope: z.enum(['record', 'origin']).catch('record'),
  probability,
});
export type Forget = z.infer<typeof Forget>;

const list = z.array(z.unknown()).nullish();
const Reply = z
  .object({ facts: list, forget: list })
  .refine(({ facts, forget }) => facts ?? forget);

export interface Proposal {
  facts: Fact[];
  forget: Forget[];
  malformed: Rejection[];
}

export function promptFor(turn: string, held: readonly MemoryRecord[]): Message[] {
  const origins = [...new Set(held.map(({ origin }) => origin))];
  const records = held.map((record, index) => ({
    record: index + 1,
    origin: record.origin ? origins.indexOf(record.origin) + 1 : undefined,
    ...contentOf(record, MAX_HELD_TEXT_CHARS),
  }));
  const shown = [
    'The held records, oldest first:',
    wrapEvidence('memory', records),
    'The turn:',
    wrapEvidence('user_turn', [{ text: turn }]),
  ];
  return [
    { role: 'system', text: INSTRUCTIONS },
    { role: 'user', text: shown.join('\n') },
  ];
}

/** Undefined if the reply holds no proposal. One bad item does not spoil the others. */
export function proposalIn(reply: string): Proposal | undefined {
  const lists = objectIn(reply, Reply);
  if (!lists) return undefined;
  const malformed: Rejection[] = [];

  function read<Item>(kind: Rejection['kind'], schema: z.ZodType<Item>, items: unknown[]): Item[] {
    return items.slice(0, MAX_PROPOSALS).flatMap((item) => {
      const { data } = schema.safeParse(item);
      if (data) return [data];
      const detail = clip(JSON.stringify(item), MAX_DETAIL_CHARS);
      malformed.push({ kind, reason: 'malformed', detail });
      return [];
    });
  }

  return {
    facts: read('fact', Fact, lists.facts ?? []),
    forget: read('forget', Forget, lists.forget ?? []),
    malformed,
  };
}
