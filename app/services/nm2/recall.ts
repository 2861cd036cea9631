// Measures memory on data sets, each time in a store of its own that is gone afterwards.
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readLocomo } from '../../../benchmarks/nm2/locomo/dataset.js';
import {
  measureRecall,
  retrieverOver,
  type RecallReport,
} from '../../../benchmarks/nm2/locomo/recall.js';
import {
  measureEveryday,
  readEveryday,
  type EverydayReport,
} from '../../../benchmarks/nm2/prompt/everyday.js';
import {
  measurePreferences,
  readPreferences,
  type PreferencesReport,
} from '../../../benchmarks/nm2/prompt/preferences.js';
import type { EmptyStore } from '../../../benchmarks/nm2/prompt/prompt.js';
import type { Environment } from '../../settings/environment.js';
import { openMemories, type Memories } from '../memory/open.js';

export type Measured<Report> = Report & {
  /** Null if the search was by words alone. */
  embedding_model: string | null;
  /** Trouble that may have lowered the score, such as an embedding endpoint that was down. */
  problems: string[];
};

export interface Setting {
  environment: Environment;
  signal: AbortSignal;
  inform?: (news: string) => void;
}

export async function runLocomo(path: string, setting: Setting): Promise<Measured<RecallReport>> {
  const conversations = await readLocomo(path);
  return inEmptyStore(setting, (store) => measureRecall(conversations, retrieverOver(store)));
}

export async function runPreferences(
  path: string,
  setting: Setting,
): Promise<Measured<PreferencesReport>> {
  const rows = await readPreferences(path);
  return inEmptyStore(setting, (store) => measurePreferences(rows, store));
}

/** `among` is a file of preferences. */
export async function runEveryday(
  path: string,
  among: string | undefined,
  setting: Setting,
): Promise<Measured<EverydayReport>> {
  const set = await readEveryday(path);
  const others = among === undefined ? [] : await readPreferences(among);
  return inEmptyStore(setting, (store) => measureEveryday(set, others, store));
}

async function inEmptyStore<Report>(
  { environment, signal, inform }: Setting,
  measure: (store: EmptyStore) => Promise<Report>,
): Promise<Measured<Report>> {
  const home = await mkdtemp(join(tmpdir(), 'lilith-recall-'));
  let memories: Memories | undefined;
  try {
    const opened = (memories = await openMemories(
      { ...environment, LILITH_HOME: home },
      { inform },
    ));
    const stopped = once(signal, 'abort');
    let lastUser = '';
    const report = await measure({
      memoryOf(user) {
        signal.throwIfAborted();
        return opened.memoryOf((lastUser = user));
      },
      embedAll: async () => void (await Promise.race([opened.embedAll(), stopped])),
    });
    const { embeddings } = await opened.memoryOf(lastUser).stats();
    const { problems } = opened.diagnostics();
    return { ...report, embedding_model: embeddings?.model ?? null, problems };
  } finally {
    await memories?.close();
    await rm(home, { recursive: true, force: true });
  }
}
