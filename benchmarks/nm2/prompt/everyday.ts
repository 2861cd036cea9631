// Tells a memory everyday facts through a scripted learner, and asks questions that need them.
import { z } from 'zod';
import type { Memory } from '../../../actors/memory/client.js';
import { memoryForTurn, type AskCheap } from '../../../actors/memory/conversation/index.js';
import { fieldsOf, tryParse } from '../../../agent/model/json.js';
import { NO_USAGE } from '../../../protocol/usage.js';
import { check, readData } from './files.js';
import { writePreferences, type Preference } from './preferences.js';
import { promptFor, shows, type EmptyStore } from './prompt.js';

const SURE = 0.95;

const filled = z.string().trim().min(1);
const Told = z.object({
  say: filled,
  /** The learner's reply: facts as entity, attribute, value and text, and the values to forget. */
  proposal: z.object({
    facts: z.array(z.tuple([filled, filled, filled, filled])).default([]),
    forget: z.array(filled).default([]),
  }),
});
type Told = z.infer<typeof Told>;

const Everyday = z.object({
  tell: z.array(Told).min(1),
  /** Replaced or forgotten values, which no prompt may have. */
  stale: z.array(filled).default([]),
  ask: z.array(z.object({ q: filled, need: z.array(filled) })).min(1),
});
export type Everyday = z.infer<typeof Everyday>;

export interface EverydayReport {
  /** Those that need a memory. */
  questions: number;
  /** Those whose prompt had all that they need. */
  reached: number;
  missed: { question: string; lacking: string[] }[];
  /** The prompts with a stale value. */
  stale: number;
}

export function readEveryday(path: string): Promise<Everyday> {
  return readData(path, 'a file of everyday facts', (text) =>
    check(Everyday, JSON.parse(text), ''),
  );
}

function learnerFor({ facts, forget }: Told['proposal']): AskCheap {
  return (messages) => {
    const last = messages.at(-1);
    const lines = last && 'text' in last ? last.text.split('\n') : [];
    const doomed = lines
      .filter((line) => forget.some((value) => line.includes(value)))
      .flatMap((line) => fieldsOf(tryParse(line)).record ?? []);
    const text = JSON.stringify({
      facts: facts.map(([entity, attribute, value, said]) => {
        return { entity, attribute, value, text: said, probability: SURE };
      }),
      forget: doomed.map((record) => ({ record, probability: SURE })),
    });
    return Promise.resolve({ message: { role: 'assistant', text, calls: [] }, usage: NO_USAGE });
  };
}

async function tell(memory: Memory, turns: Told[]): Promise<void> {
  for (const [index, { say, proposal }] of turns.entries()) {
    const turn = { id: `turn-${index}`, text: say };
    await memoryForTurn(turn, { mode: 'on', memory, ask: learnerFor(proposal) });
  }
}

/** `among` is written after the facts, so that they are neither alone nor the newest. */
export async function measureEveryday(
  set: Everyday,
  among: Preference[],
  store: EmptyStore,
): Promise<EverydayReport> {
  await tell(store.memoryOf('user'), set.tell);
  await writePreferences(store.memoryOf('user'), among);
  await store.embedAll();

  const others = new Set(among.map(({ preference }) => preference));
  const missed: EverydayReport['missed'] = [];
  let stale = 0;
  for (const { q: question, need } of set.ask) {
    const prompt = await promptFor(store.memoryOf('user'), question);
    // A preference that has the same word is not the fact.
    const told = prompt.items.filter(({ text }) => !others.has(text));
    const has = (words: string): boolean =>
      shows(prompt, words) && told.some(({ text, value }) => `${text}\n${value}`.includes(words));
    const lacking = need.filter((words) => !has(words));
    if (lacking.length > 0) missed.push({ question, lacking });
    if (set.stale.some(has)) stale++;
  }
  const questions = set.ask.filter(({ need }) => need.length > 0).length;
  return { questions, reached: questions - missed.length, missed, stale };
}
