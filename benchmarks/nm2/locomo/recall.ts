// Measures memory's recall on the LoCoMo conversations.
import type { Memory } from '../../../actors/memory/client.js';
import { mean } from '../../report/statistics.js';
import { InputError } from '../../../protocol/errors.js';
import { promptFor, shows, type EmptyStore } from '../prompt/prompt.js';
import type { Conversation, Question, Session, Turn } from './dataset.js';

const TOP_K = 10;
/** Category 5 is adversarial: its questions have no answer to recall. */
const CATEGORIES = new Map([
  [1, 'multi-hop'],
  [2, 'temporal'],
  [3, 'open-domain'],
  [4, 'single-hop'],
]);

/** The memory under test. `index` is a conversation's place in the file: keep each one apart. */
interface Retriever {
  ingest(index: number, sessions: Session[]): Promise<unknown>;
  /** The ids of the turns found, best first. */
  search(index: number, query: string, topK: number): Promise<string[]>;
  /** Those of the turns that are in the prompt for this message. */
  shown(index: number, message: string, turns: Turn[]): Promise<Turn[]>;
}

export function retrieverOver(store: EmptyStore): Retriever {
  const memoryOf = (index: number): Memory => store.memoryOf(`conversation-${index}`);
  let origins = new Map<string, string>();
  return {
    async ingest(index, sessions) {
      for (const session of sessions) await memoryOf(index).ingest(session);
      origins = new Map();
      for (let total = 1; origins.size < total;) {
        const page = await memoryOf(index).export({ offset: origins.size });
        for (const { record_id, origin } of page.records) origins.set(record_id, origin);
        total = page.total;
      }
      await store.embedAll();
    },
    async search(index, query, top_k) {
      const { records } = await memoryOf(index).search({ query, top_k });
      return records.map(({ origin }) => origin);
    },
    async shown(index, message, turns) {
      const prompt = await promptFor(memoryOf(index), message);
      // By its id too, since another turn may have the same words.
      const ids = new Set(prompt.items.map(({ record_id }) => origins.get(record_id)));
      return turns.filter(({ id, text }) => ids.has(id) && shows(prompt, text));
    },
  };
}

export interface Recall {
  questions: number;
  recall_at_5: number;
  recall_at_10: number;
  in_prompt: number;
}

export interface RecallReport extends Recall {
  /** Of `recall_at_10`. */
  standard_error: number;
  turns: number;
  /** Questions of categories 1 to 4 whose evidence names no turn. */
  skipped: number;
  by_category: (Recall & { category: string })[];
  by_conversation: (Recall & { conversation: string })[];
}

interface Outcome {
  category: number;
  at5: number;
  at10: number;
  inPrompt: number;
}

function recallOf(outcomes: Outcome[]): Recall {
  return {
    questions: outcomes.length,
    recall_at_5: mean(outcomes.map((outcome) => outcome.at5)),
    recall_at_10: mean(outcomes.map((outcome) => outcome.at10)),
    in_prompt: mean(outcomes.map((outcome) => outcome.inPrompt)),
  };
}

function standardError(numbers: number[]): number {
  const centre = mean(numbers);
  const variance = mean(numbers.map((number) => (number - centre) ** 2));
  return Math.sqrt(variance / Math.max(1, numbers.length - 1));
}

function outcomeOf({ category, evidence }: Question, found: string[], shown: Turn[]): Outcome {
  const among = (k: number): number =>
    evidence.filter((id) => found.slice(0, k).includes(id)).length / evidence.length;
  return { category, at5: among(5), at10: among(TOP_K), inPrompt: shown.length / evidence.length };
}

/** The mean share of a question's evidence turns that are among the first 5 and 10 found, and in its prompt. */
export async function measureRecall(
  conversations: Conversation[],
  retriever: Retriever,
): Promise<RecallReport> {
  const counts = (question: Question): boolean => CATEGORIES.has(question.category);
  const isScored = (question: Question): boolean =>
    counts(question) && question.evidence.length > 0;
  const questions = conversations.flatMap((conversation) => conversation.questions);
  if (!questions.some(isScored)) {
    throw new InputError('No question of categories 1 to 4 has evidence that names a turn.');
  }

  const all: Outcome[] = [];
  const byConversation: RecallReport['by_conversation'] = [];
  for (const [index, conversation] of conversations.entries()) {
    await retriever.ingest(index, conversation.sessions);
    const turns = conversation.sessions.flatMap((session) => session.turns);
    const outcomes: Outcome[] = [];
    for (const question of conversation.questions.filter(isScored)) {
      const evidence = turns.filter(({ id }) => question.evidence.includes(id));
      const found = await retriever.search(index, question.text, TOP_K);
      outcomes.push(
        outcomeOf(question, found, await retriever.shown(index, question.text, evidence)),
      );
    }
    all.push(...outcomes);
    byConversation.push({ conversation: conversation.name, ...recallOf(outcomes) });
  }

  const byCategory = [...CATEGORIES].map(([number, category]) => ({
    category,
    ...recallOf(all.filter((outcome) => outcome.category === number)),
  }));
  return {
    ...recallOf(all),
    standard_error: standardError(all.map((outcome) => outcome.at10)),
    turns: conversations.flatMap(({ sessions }) => sessions.flatMap(({ turns }) => turns)).length,
    skipped: questions.filter(counts).length - all.length,
    by_category: byCategory.filter((row) => row.questions > 0),
    by_conversation: byConversation.filter((row) => row.questions > 0),
  };
}
