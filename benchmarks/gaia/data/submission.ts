import { escapeInJson } from '../../../protocol/escape.js';
import { quote } from './problems.js';
import { LEVELS, type Level, type Split } from './task.js';

/** The test split's rows, with the dummy row in level 3. */
const LEADERBOARD_ROWS: Record<Level, number> = { 1: 93, 2: 159, 3: 49 };
const NON_ASCII = /\P{ASCII}/gu;

/** The leaderboard's upload. A task with no answer keeps its line, with an empty string. */
export function formatSubmission(rows: { task_id: string; answer: string | null }[]): string {
  const lines = rows.map(({ task_id, answer }) => {
    const json = JSON.stringify({ task_id, model_answer: answer ?? '' });
    // ASCII reads the same in any locale, and holds nothing that Python takes for a line end.
    return `${json.replace(NON_ASCII, escapeInJson)}\n`;
  });
  return lines.join('');
}

/** Why the leaderboard would refuse these rows. Empty if it would take them. */
export function leaderboardProblems(
  split: Split,
  rows: { task_id: string; level: number }[],
): string[] {
  if (split !== 'test') return ['The leaderboard takes only the test split (--split test).'];

  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const { task_id } of rows) (seen.has(task_id) ? repeated : seen).add(task_id);
  const problems = [...repeated].map((id) => `The task_id ${quote(id)} is repeated.`);

  for (const level of LEVELS) {
    const count = rows.filter((row) => row.level === level).length;
    const needed = LEADERBOARD_ROWS[level];
    if (count !== needed) {
      problems.push(`The leaderboard needs ${needed} rows of level ${level}, not ${count}.`);
    }
  }
  return problems;
}
