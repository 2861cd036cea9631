import type { Risk } from '../../../protocol/approvals.js';
import type { MemoryRecord, Status } from '../../../protocol/memory/index.js';
import { clip } from '../../../agent/text/clip.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import type { AssistantContext } from '../../../agent/tools/assistant-context.js';
import { ToolError } from '../../../agent/tools/tool.js';
import type { Memory } from '../client.js';
import type { MemoryMode, UserTurn } from '../conversation/types.js';

const MAX_SHOWN_TEXT_CHARS = 1000;
const MAX_FIELD_CHARS = 200;

/** The first three always need consent, and the others once the agent has read tool output. */
export const CONSENT_ACTIONS = [
  'approve',
  'reset',
  'load_session',
  'retract',
  'config_set',
  'compact',
  'save_session',
  'delete_session',
] as const;

export interface ConsentRequest {
  action: (typeof CONSENT_ACTIONS)[number];
  /** What it would act on, in untrusted text. */
  subject: string;
  /** The call's step. A `consent` that asks a person must journal the answer under it. */
  stepName: string;
}

/** What the tools use of a memory, which may be another server's. */
export interface ToolMemory extends Pick<
  Memory,
  | 'write'
  | 'correct'
  | 'approve'
  | 'retract'
  | 'compact'
  | 'probe'
  | 'search'
  | 'records'
  | 'record'
  | 'config'
  | 'configure'
  | 'session'
  | 'trace'
  | 'audit'
> {
  stats(): Promise<Record<Status, number> & { capacity?: number }>;
}

/** What ties the memory tools to one user in one conversation. A model can change none of it. */
export interface MemoryBinding {
  mode: MemoryMode;
  /** The user's memory, through a port whose steps are named after `stepName`. */
  memoryFor(stepName: string): ToolMemory;
  /** All that the user has said in this conversation, oldest first. */
  said(): readonly UserTurn[];
  /** Whether the agent's context holds, or has held, the result of any other tool. */
  hasReadToolOutput(): boolean;
  consent(request: ConsentRequest): Promise<boolean>;
}

export interface AssistantMemory extends MemoryBinding {
  /** Asks the user in the middle of a call, which must be safe to repeat. */
  isAllowed(question: { stepName: string; tool: string; risk: Risk }): Promise<boolean>;
}

/** The assistant also gives each call its user's memory. */
export interface ContextWithMemory extends AssistantContext {
  memory: AssistantMemory;
}

/** One call of a memory tool. */
export interface Call {
  binding: MemoryBinding;
  memory: ToolMemory;
  stepName: string;
}

export async function requireConsent(
  binding: MemoryBinding,
  request: ConsentRequest,
): Promise<void> {
  if (await binding.consent(request)) return;
  throw new ToolError(`The user has not consented to ${request.action}, so nothing was changed.`);
}

/** Tool output may be what asks for the change. */
export async function requireConsentAfterToolOutput(
  binding: MemoryBinding,
  request: ConsentRequest,
): Promise<void> {
  if (binding.hasReadToolOutput()) await requireConsent(binding, request);
}

export function requireWritable({ mode }: MemoryBinding): void {
  if (mode === 'read_only') throw new ToolError('Memory is read-only, so nothing was changed.');
}

/** A flat schema cannot say which action needs which argument. */
export function needed<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined || value === '') throw new ToolError(`This action needs ${name}.`);
  return value;
}

/** Without their empty fields. */
export function recordsAsEvidence(records: readonly MemoryRecord[]): string {
  const short = (field: string): string | undefined => clip(field, MAX_FIELD_CHARS) || undefined;
  const items = records.map((record) => ({
    record_id: record.record_id,
    status: record.status,
    source: record.source,
    speaker: short(record.speaker),
    entity: short(record.entity),
    attribute: short(record.attribute),
    value: short(record.value),
    text: clip(record.text, MAX_SHOWN_TEXT_CHARS),
  }));
  return wrapEvidence('memory', items);
}
