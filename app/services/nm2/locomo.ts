import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readLocomo } from '../../../benchmarks/nm2/locomo/dataset.js';
import { measureRecall, type RecallReport } from '../../../benchmarks/nm2/locomo/recall.js';
import { openMemories, type Memories } from '../memory/open.js';
import type { Environment } from '../../settings/environment.js';

export interface LocomoReport extends RecallReport {
  /** Null if the search was lexical alone. */
  embedding_model: string | null;
  /** Trouble that may have lowered the score, such as an embedding endpoint that was down. */
  problems: string[];
}

/** Measures the memory in a store of its own, which is gone afterwards. */
export async function measureLocomo(
  path: string,
  environment: Environment,
  signal: AbortSignal,
): Promise<LocomoReport> {
  const conversations = await readLocomo(path);
  const home = await mkdtemp(join(tmpdir(), 'lilith-locomo-'));
  let memories: Memories | undefined;
  try {
    const opened = (memories = await openMemories({ ...environment, LILITH_HOME: home }));
    const memoryOf = (index: number): ReturnType<Memories['memoryOf']> => {
      signal.throwIfAborted();
      return opened.memoryOf(`conversation-${index}`);
    };
    const report = await measureRecall(conversations, {
      ingest: (index, session) => memoryOf(index).ingest(session),
      async search(index, query, top_k) {
        const { records } = await memoryOf(index).search({ query, top_k });
        return records.map(({ origin }) => origin);
      },
    });
    const { embedding_model, problems } = opened.diagnostics();
    return { ...report, embedding_model, problems };
  } finally {
    await memories?.close();
    await rm(home, { recursive: true, force: true });
  }
}
