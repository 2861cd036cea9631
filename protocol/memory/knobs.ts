import { z } from 'zod';

export const PAGE_RECORDS = 32;
export const MAX_PAGES = 32_768;
/** The most recently used pages, which are hot or warm. */
export const RESIDENT_PAGES = 256;
const MAX_KV_TOKENS = 131_072;

const share = z.number().min(0).max(1);

export const Knobs = z.strictObject({
  top_k_pages: z.int().min(1).max(MAX_PAGES),
  top_k_records: z.int().min(1).max(1000),
  max_hops: z.int().min(1).max(100),
  hot_pages: z.int().min(0).max(RESIDENT_PAGES),
  read_threshold: share,
  write_threshold: share,
  min_read_margin: z.number().min(0),
  require_evidence: z.boolean(),
  auto_memory_threshold: share,
  auto_forget_threshold: share,
  gpu_cache_records: z.int().min(0),
  gpu_cache_tokens: z.int().min(0),
  context_chunk_tokens: z.int().min(1).max(MAX_KV_TOKENS),
  kv_budget_tokens: z.int().min(1).max(MAX_KV_TOKENS),
  kv_keep_recent_tokens: z.int().min(0),
});
export type Knobs = z.infer<typeof Knobs>;

/** Some of the knobs, to keep for a user or to use for one request. */
export const KnobChanges = Knobs.partial();
export type KnobChanges = z.infer<typeof KnobChanges>;

type Nullish<Shape extends z.ZodRawShape> = {
  [Name in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Name]>>;
};

/** For a user's own knobs. Null unsets one, which then no longer binds their chats. */
export const KnobSettings = z.strictObject(
  Object.fromEntries(
    Object.entries(Knobs.shape).map(([name, knob]) => [name, knob.nullish()]),
  ) as Nullish<typeof Knobs.shape>,
);
export type KnobSettings = z.infer<typeof KnobSettings>;

export const DEFAULT_KNOBS: Knobs = {
  top_k_pages: 4,
  top_k_records: 8,
  max_hops: 3,
  hot_pages: 8,
  read_threshold: 0.65,
  write_threshold: 0.5,
  min_read_margin: 0,
  require_evidence: false,
  auto_memory_threshold: 0.35,
  auto_forget_threshold: 0.5,
  gpu_cache_records: 256,
  gpu_cache_tokens: 131_072,
  context_chunk_tokens: 512,
  kv_budget_tokens: 32_768,
  kv_keep_recent_tokens: 8192,
};

/** The defaults under each layer in turn. The hot window is clamped to the budget. */
export function knobsWith(...layers: (KnobChanges | undefined)[]): Knobs {
  const given = layers.flatMap((layer) => Object.entries(layer ?? {}));
  const knobs: Knobs = {
    ...DEFAULT_KNOBS,
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  };
  knobs.kv_keep_recent_tokens = Math.min(knobs.kv_keep_recent_tokens, knobs.kv_budget_tokens);
  return knobs;
}
