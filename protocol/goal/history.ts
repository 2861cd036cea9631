import { createHash } from 'node:crypto';

export const MAX_HISTORY_ROWS = 10_000;

const DIGEST_CHARS = 8;

export type DeliveryOutcome =
  'outcome_gap' | 'outcome_progress' | 'primary_goal_outcome' | 'surface_only';

/** A row of the compact index. It has no field for free text, so none can leak into it. */
export interface HistoryRow {
  at?: string;
  classification: string;
  todo_id?: string;
  agent_id?: string;
  recommended_action?: string;
  delivery_outcome?: DeliveryOutcome;
  material_change?: boolean;
  operator_gate?: { decision: string };
  human_reward?: object;
  tokens?: number;
}

/** The same for the same action, and yet it holds none of its words. */
export function actionLabel(kind: string, text: string): string {
  const digest = createHash('sha256').update(text.replace(/\s+/g, ' ').trim()).digest('hex');
  return `${kind} #${digest.slice(0, DIGEST_CHARS)}`;
}
