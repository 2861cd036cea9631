import { z } from 'zod';
import type { MemoryRecord, WriteReply } from '../../../protocol/memory/index.js';
import { ToolError } from '../../../agent/tools/tool.js';
import {
  ground,
  isGrounded,
  isNamed,
  isSameAttribute,
  withHeldNames,
  type Claim,
  type Grounded,
} from '../conversation/grounding.js';
import { hasCue, QUALIFIERS } from '../language/cues.js';
import type { Fact } from '../language/statement.js';
import { holds } from '../language/wording.js';
import {
  needed,
  recordsAsEvidence,
  requireConsent,
  requireConsentAfterToolOutput,
  requireWritable,
  type Call,
  type MemoryBinding,
} from './binding.js';

const MAX_TEXT_CHARS = 2000;
const MAX_NAME_CHARS = 200;
const RELATED_RECORDS = 12;
const NOT_STATED = 'the user only asked or supposed it';

const name = z.string().trim().max(MAX_NAME_CHARS);
const words = z.string().trim().max(MAX_TEXT_CHARS);

const Input = z.strictObject({
  action: z.enum(['write', 'correct', 'retract', 'approve']),
  text: words.optional().describe('The fact, in one sentence.'),
  entity: name.optional().describe('Who or what it is about. Default: user.'),
  attribute: name.optional(),
  value: words.optional().describe("Copied from the user's own words."),
  adds: z.boolean().optional().describe('True for a further value, such as a second allergy.'),
  record_id: name.optional().describe('For correct, retract and approve.'),
});
type Input = z.infer<typeof Input>;
type Stated = Omit<Input, 'action'>;

/** `doubt` says why the record is in quarantine. */
type Added = Pick<WriteReply, 'action' | 'record'> & { doubt?: string };

export const WRITE = {
  name: 'nm2_write',
  description:
    "Change the user's long-term memory. write: store a fact. correct: give a record a new " +
    'value. retract: forget a record. approve: release a record from quarantine, if the user ' +
    'consents. Whatever the user did not say themselves waits in quarantine.',
  input: Input,
};

export async function write(call: Call, input: Input): Promise<string> {
  const { binding, memory, stepName } = call;
  requireWritable(binding);
  if (input.action === 'write') return describe(await add(call, input));

  const record = await memory.record({ record_id: needed(input.record_id, 'record_id') });
  const { record_id, text: subject } = record;
  switch (input.action) {
    case 'correct':
      return correct(call, record, input);
    case 'retract':
      await requireConsentAfterToolOutput(binding, { action: 'retract', subject, stepName });
      await memory.retract({ record_id });
      return `Retracted ${record_id}.`;
    case 'approve':
      await requireConsent(binding, { action: 'approve', subject, stepName });
      return describe(await memory.approve({ record_id }));
  }
}

/** `suffix` ends the record's text. */
export async function add(call: Call, input: Stated, suffix = ''): Promise<Added> {
  const { binding, memory } = call;
  const given = factOf(input);
  const query = `${given.entity} ${given.attribute} ${given.text}`;
  const { records: held } = await memory.search({ query, top_k: RELATED_RECORDS });
  const fact = withHeldNames(given, held);
  const origin = binding.said().at(-1)?.id;
  const learned = held.filter((old) => old.origin === origin && old.source === 'conversation');
  const twin = learned.find((record) => restates(fact, record));
  if (twin) return { action: 'duplicate', record: twin };
  const doubt = await doubtAbout(fact, call, held);
  const write = groundInConversation(fact, binding, held)?.write;
  if (doubt || !write) {
    return quarantine(call, { ...fact, text: fact.text + suffix }, doubt ?? NOT_STATED);
  }
  return memory.write({ ...write, text: write.text + suffix, source: 'agent', origin });
}

/** The user's last words on a value count, since they may take back earlier ones. */
function groundInConversation(
  fact: Claim,
  binding: MemoryBinding,
  held: readonly MemoryRecord[],
): Grounded | undefined {
  const turn = binding.said().findLast(({ text }) => holds(text, fact.value));
  return turn && ground(fact, { turn: turn.text, held });
}

/**
 * Models write what their turn has just taught the memory, in words of their own. Such a copy
 * would stay active when the fact is replaced or forgotten.
 */
function restates(fact: Fact, record: MemoryRecord): boolean {
  if (fact.attribute && !isNamed(fact.entity, record.entity)) return false;
  // A more exact value for the same attribute is an update.
  if (isSameAttribute(fact, record)) return isNamed(fact.value, record.value);
  const holdsItsValue = isGrounded({ ...fact, value: record.value }, fact.value, [record]);
  return holdsItsValue || isGrounded(fact, record.value, [record]);
}

async function correct(call: Call, old: MemoryRecord, input: Input): Promise<string> {
  const { binding, memory } = call;
  if (old.status !== 'active') {
    throw new ToolError(`${old.record_id} is ${old.status}. Only an active one can be corrected.`);
  }
  const { record_id } = old;
  const fact = factOf({ ...input, entity: old.entity, attribute: old.attribute });
  const doubt = await doubtAbout(fact, call, [old]);
  const grounded = groundInConversation(fact, binding, [old]);
  if (doubt || !grounded) {
    return describe(await quarantine(call, { ...fact, replaces: record_id }, doubt ?? NOT_STATED));
  }
  const {
    stance,
    write: { text, value },
  } = grounded;
  if (!input.value) return describe(await memory.correct({ record_id, text }));
  // Given only a value, the memory rewrites the old text around it, and so keeps its "not".
  const isPlain = stance === 'actual' && !hasCue(old.text, ...QUALIFIERS);
  const change = isPlain ? { value: fact.value } : { text, value: value ?? '' };
  return describe(await memory.correct({ record_id, ...change }));
}

/** With no value, the whole text has to be the user's. */
function factOf({ text, entity, attribute = '', value, adds }: Stated): Claim {
  const stated = needed(value || text, 'text or value');
  const subject = entity || 'user';
  const plain = attribute ? `${subject}, ${attribute}: ${stated}` : stated;
  return { entity: subject, attribute, value: stated, text: text || plain, adds };
}

function wordsOf(binding: MemoryBinding): string {
  return binding
    .said()
    .map(({ text }) => text)
    .join('\n');
}

/**
 * Why a fact cannot be trusted. Nothing that the model claims is weighed. After tool output even
 * the user's words prove nothing, since a page can have them arranged into another fact.
 */
async function doubtAbout(
  fact: Fact,
  { binding, memory }: Call,
  held: readonly MemoryRecord[],
): Promise<string | undefined> {
  if (binding.hasReadToolOutput()) return 'it was written after tool output was read';
  if (!isGrounded(fact, wordsOf(binding), held)) {
    return "its value or entity is not in the user's own words";
  }
  // "Forget that I live in Oslo" states the very fact.
  const hasValue = ({ value, text }: MemoryRecord): boolean => isNamed(value || text, fact.value);
  if (held.some(hasValue)) return undefined;
  const { records } = await memory.records({ status: 'retracted', query: fact.value });
  return records.some(hasValue) ? 'that value was retracted' : undefined;
}

async function quarantine(
  { binding, memory }: Call,
  { text, replaces, ...fields }: Claim & { replaces?: string },
  doubt: string,
): Promise<Added> {
  const written = await memory.write({
    ...(fields.attribute ? fields : {}),
    text,
    replaces,
    source: binding.hasReadToolOutput() ? 'tool_output' : 'agent',
    origin: binding.said().at(-1)?.id,
    trusted: false,
  });
  return { ...written, doubt };
}

export function describe({ action, record, doubt }: Added): string {
  if (doubt) {
    return `${record.record_id} waits in quarantine until the user approves it, because ${doubt}.`;
  }
  return `Result: ${action}.\n${recordsAsEvidence([record])}`;
}
