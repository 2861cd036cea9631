// A small multilingual model, which is fetched when it is first needed and runs on a thread of its own.
import pLimit from 'p-limit';
import { Piscina } from 'piscina';
import { messageOf } from '../../../../protocol/errors.js';
import { bundled } from '../../../bundle.js';
import { within } from '../../../within.js';
import type { Embedder, Readiness } from '../embedder.js';
import { folderOf, LOCAL_NAME, MEGABYTES, missingFrom, MODEL, REVISION } from './files.js';
import type { LocalModel, PinnedFile } from './files.js';
import type { Task } from './thread.js';

/** Loading takes about a second. On a busy machine, a query gives up after this long. */
const QUERY_PATIENCE_MS = 10_000;
const DEFAULT_REST_MS = 60_000;
const PROGRESS_STEP_PERCENT = 20;

interface Options {
  /** How long after a failure it is not tried again. */
  restMs?: number;
  warn: (problem: string) => void;
  /** Hears how a download goes. */
  inform: (news: string) => void;
}

export class LocalEmbedder implements Embedder {
  readonly model = LOCAL_NAME;
  readiness: Readiness = 'present';
  private readonly closing = new AbortController();
  /** One record at a time is with the thread, so a query waits for no more. */
  private readonly inTurn = pLimit(1);
  private readonly told = new Set<string>();
  private thread: Piscina<Task, Float32Array> | undefined;
  private files: Promise<void> | undefined;
  private pausedUntil = 0;

  constructor(
    private readonly place: LocalModel,
    private readonly options: Options,
  ) {}

  embedQuery(text: string): Promise<Float32Array | undefined> {
    if (!this.begin() || this.readiness === 'fetching') return Promise.resolve(undefined);
    return within(QUERY_PATIENCE_MS, this.embed(text));
  }

  async embedRecords(texts: string[]): Promise<Float32Array[] | undefined> {
    const vectors: Float32Array[] = [];
    for (const text of texts) {
      const vector = this.begin() && (await this.inTurn(() => this.embed(text)));
      if (!vector) return undefined;
      vectors.push(vector);
    }
    return vectors;
  }

  warmUp(): void {
    if (missingFrom(this.place).length === 0) void this.embedRecords(['Hello.']);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([this.files, this.thread?.destroy()]);
  }

  /** Fetches what is missing. False if the model has just failed, or is closed. */
  private begin(): boolean {
    if (this.closing.signal.aborted || performance.now() < this.pausedUntil) return false;
    this.files ??= this.fetchMissing().catch((error: unknown) => this.fail(error));
    return true;
  }

  private async embed(text: string): Promise<Float32Array | undefined> {
    await this.files;
    if (this.readiness === 'failed' || this.closing.signal.aborted) return undefined;
    const filename = bundled('embedding').href;
    this.thread ??= new Piscina({ filename, minThreads: 1, maxThreads: 1 });
    try {
      return await this.thread.run({ model: this.place, text });
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }

  private async fetchMissing(): Promise<void> {
    const { place } = this;
    const missing = missingFrom(place);
    this.readiness = missing.length > 0 ? 'fetching' : 'present';
    if (missing.length === 0) return;
    const lack = `${folderOf(place)} has no ${missing.map(({ name }) => name).join(' or ')}`;
    if (place.folder) throw new Error(`LILITH_EMBEDDING_FOLDER: ${lack}`);
    if (!place.hub) throw new Error('its model has not been fetched, and HF_HUB_OFFLINE is set');
    try {
      await this.fetch(missing, place.hub);
    } catch (cause) {
      const from = new URL(place.hub).host;
      throw new Error(`its model could not be fetched from ${from}: ${messageOf(cause)}`, {
        cause,
      });
    }
    this.readiness = 'present';
    this.options.inform('The model for search by meaning has arrived.');
  }

  private async fetch(missing: PinnedFile[], hub: string): Promise<void> {
    const { download } = await import('./download.js');
    const { inform } = this.options;
    this.tellOnce(
      inform,
      `Fetching a model to search memory by meaning (${MEGABYTES} MB, once). ` +
        'Until it is here, memory is searched by words alone.',
    );
    let toCome = missing.reduce((sum, { bytes }) => sum + bytes, 0);
    for (const file of missing) {
      await download({
        file,
        url: `${hub}/${MODEL}/resolve/${REVISION}/${file.name}`,
        folder: folderOf(this.place),
        signal: this.closing.signal,
        onProgress: (bytes) => {
          const share = 1 - (toCome - bytes) / (MEGABYTES * 1e6);
          const percent = Math.floor((100 * share) / PROGRESS_STEP_PERCENT) * PROGRESS_STEP_PERCENT;
          if (percent > 0 && percent < 100) {
            this.tellOnce(inform, `Fetching the model: ${percent}%.`);
          }
        },
      });
      toCome -= file.bytes;
    }
  }

  private fail(error: unknown): void {
    this.readiness = 'failed';
    this.files = undefined;
    this.pausedUntil = performance.now() + (this.options.restMs ?? DEFAULT_REST_MS);
    if (this.closing.signal.aborted) return;
    this.tellOnce(
      this.options.warn,
      `Memory is searched by words alone, since search by meaning cannot start (${messageOf(error)}). ` +
        'LILITH_EMBEDDING_MODEL=off turns it off.',
    );
  }

  private tellOnce(tell: (text: string) => void, text: string): void {
    if (!this.told.has(text)) tell(text);
    this.told.add(text);
  }
}
