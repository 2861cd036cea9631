import type { Rule } from '../../protocol/heuristics.js';

export const RETIREMENT = { belowConfidence: 0.3, afterUses: 5 };

/** How the tasks of one cohort have fared. */
export interface Tally {
  right: number;
  total: number;
}

/** The least weight of an outcome. Otherwise a harmful rule would make its own failures expected. */
const LEAST_SURPRISE = 0.3;

/** The chance that the cohort's next task is right, by Laplace's rule: a half until more is known. */
export function expectationOf({ right, total }: Tally): number {
  const chance = (right + 1) / (total + 2);
  return Math.min(Math.max(chance, LEAST_SURPRISE), 1 - LEAST_SURPRISE);
}

/**
 * The rule after one more scored task. An outcome weighs as much as it surprises, so a rule that
 * changes nothing stays near a half, on harder tasks as on easier ones.
 */
export function afterUse(rule: Rule, use: { correct: boolean; expected: number }): Rule {
  const { correct, expected } = use;
  const surprise = correct ? 1 - expected : expected;
  const credit = rule.confidence * rule.evidence + (correct ? surprise : 0);
  const evidence = rule.evidence + surprise;
  return {
    ...rule,
    times_applied: rule.times_applied + 1,
    times_helped: rule.times_helped + Number(correct),
    times_hurt: rule.times_hurt + Number(!correct),
    confidence: credit / evidence,
    evidence,
  };
}

export function isDueToRetire({ confidence, times_applied, retired_at }: Rule): boolean {
  const { belowConfidence, afterUses } = RETIREMENT;
  return retired_at === null && confidence < belowConfidence && times_applied >= afterUses;
}
