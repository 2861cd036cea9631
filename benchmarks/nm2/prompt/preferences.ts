// Stores many stated preferences for one user, and asks the request that each bears on.
import { z } from 'zod';
import type { Memory } from '../../../actors/memory/client.js';
import { tryParse } from '../../../agent/model/json.js';
import { InputError } from '../../../protocol/errors.js';
import { check, readData } from './files.js';
import { promptFor, shows, type EmptyStore } from './prompt.js';

const filled = z.string().trim().min(1);
const Preference = z.object(
  { topic: z.string().default(''), preference: filled, question: filled },
  'expected a JSON object',
);
export type Preference = z.infer<typeof Preference>;

export interface Tally {
  questions: number;
  /** The share whose preference was in the prompt. */
  in_prompt: number;
}

export interface PreferencesReport extends Tally {
  /** Rows 1, 3, 5 and so on, and the others: one half to tune on, and one to report. */
  by_half: Record<'odd' | 'even', Tally>;
  by_topic: (Tally & { topic: string })[];
}

/** Reads JSON Lines. */
export function readPreferences(path: string): Promise<Preference[]> {
  return readData(path, 'a file of preferences', (text) => {
    const rows = text.split(/\r\n?|\n/).flatMap((line, index) => {
      return line.trim() === '' ? [] : check(Preference, tryParse(line), `line ${index + 1} `);
    });
    if (rows.length === 0) throw new InputError('it is empty');
    return rows;
  });
}

/** As text alone, which is all that a memory with no model has. */
export async function writePreferences(memory: Memory, rows: Preference[]): Promise<void> {
  for (const { preference } of rows) await memory.write({ text: preference });
}

export async function measurePreferences(
  rows: Preference[],
  store: EmptyStore,
): Promise<PreferencesReport> {
  await writePreferences(store.memoryOf('user'), rows);
  await store.embedAll();
  const found: boolean[] = [];
  for (const { preference, question } of rows) {
    found.push(shows(await promptFor(store.memoryOf('user'), question), preference));
  }

  function tally(counts: (row: number) => boolean): Tally {
    const some = found.filter((_, row) => counts(row));
    return { questions: some.length, in_prompt: some.filter(Boolean).length / (some.length || 1) };
  }
  const topics = [...new Set(rows.map(({ topic }) => topic))];
  return {
    ...tally(() => true),
    by_half: { odd: tally((row) => row % 2 === 0), even: tally((row) => row % 2 === 1) },
    by_topic: topics.map((topic) => ({ topic, ...tally((row) => rows[row]?.topic === topic) })),
  };
}
