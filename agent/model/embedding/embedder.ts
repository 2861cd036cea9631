// Turns texts into vectors, with a model on this machine (`local/`) or at an endpoint.

/** `failed` lasts until a later call tries again. */
export type Readiness = 'present' | 'fetching' | 'failed';

/** It reports its own failures and never throws: whoever gets no vector goes by words alone. */
export interface Embedder {
  /** Vectors can be compared only if this name is the same. */
  readonly model: string;
  readonly readiness: Readiness;
  /** Goes ahead of any records, and does not wait for a download. */
  embedQuery(text: string): Promise<Float32Array | undefined>;
  /** Waits for the model. A text that the model turns down has an empty vector. */
  embedRecords(texts: string[]): Promise<Float32Array[] | undefined>;
  /** Loads a model that is already on this machine, ahead of its first use. */
  warmUp?(): void;
  /** Ends the calls in flight. */
  close(): Promise<void>;
}
