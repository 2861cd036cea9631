import { createHash } from 'node:crypto';
import type { Decision } from '../decision/shape.js';
import type { Body } from './project.js';

type Fields = Record<string, string>;

/** What an envelope keeps of the decision's one-line summary. */
export interface Capsule {
  derivation_status: 'verified' | 'verified_with_residue' | 'unverified_retain_summary';
  summary_hash: string;
  residue?: Fields;
  summary?: string;
}

type Source = Pick<Body, 'should_run' | 'effective_action' | 'action' | 'user' | 'scheduler'>;

export function renderSummary(fields: Fields): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}

/** Keeps only what the envelope's own fields cannot give back. */
export function capsuleOf({ summary, fields }: Decision['action_packet'], body: Source): Capsule {
  const derived = deriveFields(body);
  const differing = Object.entries(fields).filter(([name, value]) => derived[name] !== value);
  const residue = differing.length > 0 ? Object.fromEntries(differing) : undefined;
  const summary_hash = sha256(summary);
  if (summary === '' || renderSummary({ ...derived, ...residue }) !== summary) {
    return { derivation_status: 'unverified_retain_summary', summary_hash, residue, summary };
  }
  const derivation_status = residue ? 'verified_with_residue' : 'verified';
  return { derivation_status, summary_hash, residue };
}

export function rebuildSummary(body: Body): string {
  const { summary, residue } = body.contract_capsule;
  return summary ?? renderSummary({ ...deriveFields(body), ...residue });
}

function deriveFields({ should_run, effective_action, action, user, scheduler }: Source): Fields {
  const idle = user.notify ? 'user' : 'nobody';
  return {
    actor: should_run ? 'agent' : idle,
    action: effective_action,
    todo: action.selected_todo?.todo_id ?? 'none',
    scheduler: scheduler.action,
  };
}

export function sha256(text: string): string {
  return `sha256:${createHash('sha256').update(text).digest('hex')}`;
}
