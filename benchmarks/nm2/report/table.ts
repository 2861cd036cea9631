import { countOf, formatCount, formatDuration, formatPercent } from '../../report/format.js';
import { sum } from '../../report/statistics.js';
import type { Score, Summary } from './summary.js';

const NONE = '–';

const percent = (share: number | null): string => (share === null ? NONE : formatPercent(share));

export function formatTurnTime(seconds: number | null): string {
  if (seconds === null) return NONE;
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : formatDuration(seconds);
}

function cellsOf(score: Score): string[] {
  const { passed, trials, active_records: active } = score;
  return [
    score.pass_rate === null ? NONE : `${formatCount(passed)} of ${formatCount(trials)}`,
    percent(score.reply_pass_rate),
    percent(score.pass_hat_k),
    active === null ? NONE : formatCount(Math.round(active * 10) / 10),
    formatTurnTime(score.seconds_per_turn),
  ];
}

/** The scores as rows of text, for the page and the terminal alike. */
export function scoreTable(summary: Summary): Record<'head' | 'body' | 'foot', string[][]> {
  const { k, scenarios, arms } = summary;
  return {
    head: [['Scenario', 'Memory', 'Passed', 'By replies', `pass^${k}`, 'Records', 'Per turn']],
    body: scenarios.map((score) => [score.scenario, score.arm, ...cellsOf(score)]),
    foot: Object.entries(arms).map(([arm, score]) => ['All', arm, ...cellsOf(score)]),
  };
}

/** What lowered the scores and says nothing of memory. */
export function caveatsOf({ arms, problems }: Summary): string[] {
  const scores = Object.values(arms);
  const caveat = (what: string, noun: string, countIn: (score: Score) => number): string[] => {
    const count = sum(scores.map(countIn));
    return count > 0 ? [`${what}: ${countOf(count, noun)}.`] : [];
  };
  return [
    caveat('Pending, and so not passed', 'trial', (score) => score.pending),
    caveat('Broken off', 'trial', (score) => score.failed),
    caveat('Not learned, since the cheap tier failed', 'turn', (score) => score.unlearned_turns),
    problems,
  ].flat();
}
