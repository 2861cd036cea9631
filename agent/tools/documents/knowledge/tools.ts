// Knowledge bases: named collections of the user's documents, searched by passage.
import { relative } from 'node:path';
import { z } from 'zod';
import { wrapEvidence, type EvidenceItem } from '../../../text/evidence.js';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { isWithin } from '../../permissions/paths.js';
import { defineTool, type Tool } from '../../tool.js';
import { addDocuments, Addition } from './add.js';
import type { Match } from './rank.js';
import { KnowledgeStore } from './store.js';

const MAX_NAME_CHARS = 100;
const MAX_DESCRIPTION_CHARS = 1000;
const MAX_QUERY_CHARS = 2000;
const MAX_RESULT_CHARS = 30_000;
const DEFAULT_RESULTS = 5;

/** Doing these twice is the same as doing them once, so a crash only runs them again. */
const SAFE_TO_REPEAT = { effect: 'read', changesFiles: () => true } as const;

export function knowledgeTools({ home }: Machine): Tool[] {
  return [create(home), add(home), search(home), list(home)];
}

function create(home: string): Tool {
  return defineTool({
    name: 'kb_create',
    description: 'Create a named knowledge base, which lasts.',
    ...SAFE_TO_REPEAT,
    input: z.object({
      name: z.string().trim().min(1).max(MAX_NAME_CHARS),
      description: z.string().trim().max(MAX_DESCRIPTION_CHARS).optional(),
    }),

    async run({ name, description = '' }, { job }: AssistantContext): Promise<string> {
      const store = new KnowledgeStore(home, job.user);
      const known = await store.find(name);
      if (!known || description) await store.describe({ name: known?.name ?? name, description });
      if (!known) return `Created ${name}. Add documents with kb_add.`;
      return `${known.name} exists already, and keeps its documents: ${await store.count(name)}.`;
    },
  });
}

function add(home: string): Tool {
  return defineTool({
    name: 'kb_add',
    description: 'Add documents to a knowledge base. Adding a file again replaces it.',
    ...SAFE_TO_REPEAT,
    input: Addition,
    needs: ({ file_path }) => ({ reads: [file_path || '.'] }),
    run: (addition, context: AssistantContext) => addDocuments(addition, context, home),
  });
}

function search(home: string): Tool {
  return defineTool({
    name: 'kb_search',
    description: "Find a knowledge base's passages by their words.",
    effect: 'read',
    input: z.object({
      name: z.string().trim(),
      query: z.string().trim().min(1).max(MAX_QUERY_CHARS),
      top_k: z.int().positive().default(DEFAULT_RESULTS),
    }),

    async run({ name, query, top_k }, { job }: AssistantContext): Promise<string> {
      const store = new KnowledgeStore(home, job.user);
      await store.require(name);
      const matches = await (await import('./rank.js')).rank(query, store.entries(name));
      if (matches.length === 0) {
        return `No passage of ${name} has these words. Documents: ${await store.count(name)}.`;
      }
      let room = MAX_RESULT_CHARS;
      const shown = matches.slice(0, top_k).filter(({ text }) => (room -= text.length) >= 0);
      const items = shown.map((match) => evidenceOf(match, job.folder));
      const count = `[The best ${shown.length} of ${matches.length} matching passages.]`;
      return `${wrapEvidence('knowledge', items)}\n${count}`;
    },
  });
}

function list(home: string): Tool {
  return defineTool({
    name: 'kb_list',
    description: 'List the knowledge bases.',
    effect: 'read',
    input: z.object({}),

    async run(_, { job }: AssistantContext): Promise<string> {
      const store = new KnowledgeStore(home, job.user);
      const items: EvidenceItem[] = [];
      for (const base of await store.list()) {
        items.push({ ...base, documents: await store.count(base.name) });
      }
      if (items.length === 0) return 'There are no knowledge bases. kb_create makes one.';
      return wrapEvidence('knowledge-bases', items);
    },
  });
}

function evidenceOf({ source, page, line, score, text }: Match, folder: string): EvidenceItem {
  const path = isWithin(folder, source) ? relative(folder, source) : source;
  return { source: path, page, line, score: Number(score.toFixed(2)), text };
}
