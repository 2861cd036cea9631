import { once } from 'node:events';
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

/** Measures the memory in a store of its own, which is gone afterwards. It waits for the vectors. */
export async function measureLocomo(
  path: string,
  environment: Environment,
  { signal, inform }: { signal: AbortSignal; inform: (news: string) => void },
): Promise<LocomoReport> {
  const conversations = await readLocomo(path);
  const home = await mkdtemp(join(tmpdir(), 'lilith-locomo-'));
  let memories: Memories | undefined;
  try {
    const opened = (memories = await openMemories(
      { ...environment, LILITH_HOME: home },
      { inform },
    ));
    const memoryOf = (index: number): ReturnType<Memories['memoryOf']> => {
      signal.throwIfAborted();
      return opened.memoryOf(`conversation-${index}`);
    };
    const stopped = once(signal, 'abort');
    let embedded = -1;
    const report = await measureRecall(conversations, {
      ingest: (index, session) => memoryOf(index).ingest(session),
      async search(index, query, top_k) {
        if (embedded < index) await Promise.race([opened.embedAll(), stopped]);
        embedded = index;
        const { records } = await memoryOf(index).search({ query, top_k });
        return records.map(({ origin }) => origin);
      },
    });
    const { problems } = opened.diagnostics();
    const { embeddings } = await memoryOf(0).stats();
    return { ...report, embedding_model: embeddings?.model ?? null, problems };
  } finally {
    await memories?.close();
    await rm(home, { recursive: true, force: true });
  }
}
