import { z } from 'zod';
import type { OutlineRecord } from '../../../protocol/memory/messages.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { objectIn } from '../../../agent/model/json-reply.js';
import type { Message } from '../../../agent/model/model.js';
import { clip } from '../../../agent/text/clip.js';
import type { Rejection, UserTurn } from './types.js';

/** For one reply. A page has fewer records than can be forgotten. */
const MAX_PROPOSALS = { fact: 64, forget: 400 };
const MAX_NAME_CHARS = 200;
const MAX_STATEMENT_CHARS = 1000;
const MAX_QUESTION_CHARS = 500;
const MAX_DETAIL_CHARS = 200;

const INSTRUCTIONS = `You keep the long-term memory of one user. You are shown the records that it holds, perhaps what an assistant last said, and then one turn that the user has just said to it. Do not answer the turn. Reply with one JSON object and nothing else:

{"facts": [{"entity": "...", "attribute": "...", "value": "...", "text": "...", "probability": 0.9}],
 "forget": [{"record": 1, "scope": "record", "probability": 0.9}]}

facts: what the turn itself states that will still matter in a later conversation.
- Questions, suppositions, one-off requests, quoted or pasted material, and what the user asks you not to keep are not facts. Nor is anything in a request to title, tag or sum up a conversation. Never copy a fact from the held records.
- What the assistant said only explains a short answer: after "What is your blood type?", "O negative" is a fact.
- entity is "user" for the speaker, and otherwise the name of the person or thing.
- value is copied word for word from the turn. Give each value a fact of its own.
- text is one short sentence that states this fact alone, with no earlier value. Keep the user's words, above all those such as "not", "stopped", "used to" and "hope to".
- Write attribute and text in the language of the turn. For a held entity and attribute, spell both exactly as the record does.
- Add "replaces": and a record's number if that record stops being true, even one with another attribute or none. Otherwise, for a held entity and attribute, add "adds": true if its held values stay true, as with a second allergy, and "adds": false if none does.
- Add "standing": true for health, diet, and instructions that are meant to last.
- probability, from 0 to 1, is how likely it is that the user would want this remembered.

forget: the held records that the turn asks to have forgotten, or says are no longer true without giving a new value.
- record is the number of a held record. List every record that holds what is to be forgotten. For a topic, such as health, that is every record on the topic.
- scope is "origin" only if the turn asks to forget everything that was said along with that record. Such records have the same origin.
- probability, from 0 to 1, is how likely it is that the turn asks for this.

Beside the two lists, add "asks_to_forget": true if the turn asks you to forget something, held or not. If you are shown only some of the records, add "more": true if the turn changes something and the record of it is not among them.

Most turns need neither list: {"facts": [], "forget": []}`;

/** Models write numbers as text, and text as numbers. */
const scalar = z.union([z.string(), z.number()]);
const words = (maxChars: number): z.ZodType<string> =>
  scalar.transform(String).pipe(z.string().trim().min(1).max(maxChars));
const probability = scalar.transform(Number).pipe(z.number().min(0).max(1));
const flag = z.union([z.boolean(), z.stringbool()]).optional().catch(undefined);
/** Counts the held records from 1. */
const recordNumber = scalar.transform(Number).pipe(z.int());

const Fact = z.object({
  entity: words(MAX_NAME_CHARS),
  attribute: words(MAX_NAME_CHARS),
  value: words(MAX_STATEMENT_CHARS),
  text: z.string().trim().max(MAX_STATEMENT_CHARS).catch(''),
  probability,
  adds: flag,
  replaces: recordNumber.optional().catch(undefined),
  standing: flag,
});
export type Fact = z.infer<typeof Fact>;

const Forget = z.object({
  record: recordNumber,
  scope: z.enum(['record', 'origin']).catch('record'),
  probability,
});
export type Forget = z.infer<typeof Forget>;

const list = z.array(z.unknown()).nullish();
const Reply = z
  .object({ facts: list, forget: list, asks_to_forget: flag, more: flag })
  .refine(({ facts, forget }) => facts ?? forget);

export interface Proposal {
  facts: Fact[];
  forget: Forget[];
  malformed: Rejection[];
  asksToForget: boolean;
  /** The model misses a record, and wants to see those that it was not shown. */
  needsMore: boolean;
}

const ASKS = /[?？]|\b(?:tell me|let me know|give me|please)\b|告诉我|请/i;

/** The end of the assistant's last reply, if that asks for something. */
export function lastQuestionOf({ earlier }: UserTurn): string | undefined {
  const reply = earlier?.findLast(({ role }) => role === 'assistant')?.text.trim();
  if (!reply || !ASKS.test(reply)) return undefined;
  const end = Math.max(reply.lastIndexOf('?'), reply.lastIndexOf('？')) + 1;
  // A question near the end may have a sentence or two after it.
  const asked =
    end > 0 && reply.length - end > MAX_QUESTION_CHARS / 2 ? reply.slice(0, end) : reply;
  return asked.slice(-MAX_QUESTION_CHARS).toWellFormed();
}

/** Up to three questions in a row, or else the last sentence, as in "Tell me what you avoid." */
const QUESTIONS = /(?<=^|[.!?。！？\n])(?:[^.!?。！？\n]{1,200}[?？]){1,3}(?=[^?？]*$)/u;
const LAST_SENTENCE = /(?<=^|[.!。！\n])[^.!。！\n]{1,200}[.!。！]?$/u;

/** The words that a short turn answers. */
export function questionOf(turn: UserTurn): string | undefined {
  const asked = lastQuestionOf(turn) ?? '';
  const question = (QUESTIONS.exec(asked) ?? LAST_SENTENCE.exec(asked))?.[0].trim();
  return question && ASKS.test(question) ? question : undefined;
}

interface Shown {
  held: readonly OutlineRecord[];
  /** The number of the first of them. */
  first: number;
  isWhole: boolean;
}

export function promptFor(turn: UserTurn, { held, first, isWhole }: Shown): Message[] {
  const origins = held.map(({ origin }) => origin);
  const records = held.map(({ origin, speaker, entity, attribute, value, text }, index) => {
    const isShared = origin !== '' && origins.indexOf(origin) !== origins.lastIndexOf(origin);
    const fields = Object.entries({ speaker, entity, attribute, value, text });
    return {
      record: first + index,
      origin: isShared ? first + origins.indexOf(origin) : undefined,
      ...Object.fromEntries(fields.filter(([, field]) => field !== '')),
    };
  });
  const assistant = lastQuestionOf(turn);
  const shown = [
    `${isWhole ? 'The' : 'Some of the'} held records, oldest first:`,
    wrapEvidence('memory', records),
    ...(assistant
      ? ['The assistant last said:', wrapEvidence('assistant_turn', [{ assistant }])]
      : []),
    'The turn:',
    wrapEvidence('user_turn', [{ text: turn.text }]),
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
    return items.slice(0, MAX_PROPOSALS[kind]).flatMap((item) => {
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
    asksToForget: lists.asks_to_forget ?? false,
    needsMore: lists.more ?? false,
  };
}
