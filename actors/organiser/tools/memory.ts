import { z } from 'zod';
import type { MemoryRecord } from '../../../protocol/memory/index.js';
import { isNamed } from '../../memory/conversation/grounding.js';
import { recordsAsEvidence, type Call } from '../../memory/tools/binding.js';
import { read } from '../../memory/tools/read.js';
import { add, describe, write } from '../../memory/tools/write.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { optionalCount, optionalText } from '../../../agent/tools/schemas.js';
import { CHANGES, filledUpTo } from './common.js';

const RECORDS_IN_A_PAGE = 20;
const MAX_TAGS = 20;
const MAX_CHARS = { key: 200, tag: 50, value: 2000, query: 2000 };
const MAX_RECORDS_WITH_A_WORD = 1000;

const key = filledUpTo(MAX_CHARS.key);

const tags = z.preprocess(
  (given) => (typeof given === 'string' ? given.split(/[,;，]/).filter(Boolean) : given),
  z
    .array(filledUpTo(MAX_CHARS.tag))
    .refine((all) => all.length <= MAX_TAGS, `At most ${MAX_TAGS} tags`),
);

function callOf({ memory, stepName }: ContextWithMemory): Call {
  return { binding: memory, memory: memory.memoryFor(stepName), stepName };
}

const store = defineTool({
  ...CHANGES,
  name: 'memory_store',
  description: "Remember a fact. Copy the value from the user's words. The same key replaces it.",
  input: z.object({ key, value: filledUpTo(MAX_CHARS.value), tags: tags.optional() }),
  async run({ key, value, tags = [] }, context: ContextWithMemory) {
    const call = callOf(context);
    // As part of the text, where a search finds them.
    const suffix = tags.map((tag) => ` #${tag.replace(/^#/, '')}`).join('');
    const added = await add(call, { attribute: key, value }, suffix);
    if (!added.doubt) return describe(added);

    const { record_id, text } = added.record;
    const risk = { action: `remember ${text}`, reason: `It is in quarantine: ${added.doubt}.` };
    const question = { stepName: call.stepName, tool: 'memory_store', risk };
    const isAllowed = await context.memory.isAllowed(question);
    return describe(isAllowed ? await call.memory.approve({ record_id }) : added);
  },
});

const recall = defineTool({
  name: 'memory_recall',
  description: 'Find the memories nearest to a question, key or tag.',
  effect: 'read',
  isTrusted: true,
  input: z.object({ query: filledUpTo(MAX_CHARS.query) }),
  run: ({ query }, context: ContextWithMemory) =>
    read(callOf(context), { action: 'search', query }),
});

const list = defineTool({
  name: 'memory_list',
  description: 'List all memories, or those that contain a text or tag.',
  effect: 'read',
  isTrusted: true,
  input: z.object({ contains: optionalText, offset: optionalCount }),
  async run({ contains: query, offset = 0 }, context: ContextWithMemory) {
    const limit = RECORDS_IN_A_PAGE + 1;
    const { records } = await callOf(context).memory.records({ query, offset, limit });
    if (records.length === 0) return 'There are no such memories.';
    const page = recordsAsEvidence(records.slice(0, RECORDS_IN_A_PAGE));
    if (records.length < limit) return page;
    return `${page}\nFor more, call with offset ${offset + RECORDS_IN_A_PAGE}.`;
  },
});

const forget = defineTool({
  ...CHANGES,
  name: 'memory_forget',
  description: 'Forget a memory, by its key or record_id.',
  input: z.object({ key: optionalText, record_id: optionalText }),
  async run({ key, record_id: given }, context: ContextWithMemory) {
    const call = callOf(context);
    const record_id = given || (await recordUnder(call, key)).record_id;
    return write(call, { action: 'retract', record_id });
  },
});

async function recordUnder({ memory }: Call, key: string | undefined): Promise<MemoryRecord> {
  if (!key) throw new ToolError('Give a key or a record_id.');
  // The key may be stored with spaces, hyphens or underscores.
  const [query] = key.split(/[\s_-]+/).sort((left, right) => right.length - left.length);
  const { records } = await memory.records({ query, limit: MAX_RECORDS_WITH_A_WORD });
  const named = records.filter(({ attribute }) => isNamed(attribute, key));
  const record = named.length === 1 ? named[0] : named.find(({ entity }) => entity === 'user');
  if (record) return record;
  const count = named.length === 0 ? 'No memory has' : 'Several memories have';
  throw new ToolError(`${count} that key. Find the record_id with memory_recall.`);
}

export const MEMORY_TOOLS: Tool[] = [store, recall, list, forget];
