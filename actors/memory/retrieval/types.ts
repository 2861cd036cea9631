/** Only this much of a record's text is indexed. */
export const MAX_TEXT_CHARS = 100_000;
/** A longer query is read by its start and its end, where people put their question. */
export const MAX_QUERY_CHARS = 4_000;

/** An active record, as the index needs it. An empty string is the same as an absent one. */
export interface Entry {
  /** A whole number from 0, higher than that of any entry added before. Gaps cost memory. */
  slot: number;
  /** A whole number from 0. */
  page: number;
  text: string;
  /** `user` means the speaker. */
  entity?: string | undefined;
  attribute?: string | undefined;
  value?: string | undefined;
  speaker?: string | undefined;
  /** When it was said or written, in seconds since 1970. Days are reckoned in UTC. */
  time?: number | undefined;
  /** Turns that share this key, and have slots in the order of their positions, are neighbours. */
  conversation?: string | undefined;
  /** The turn's place in its conversation, from 0. */
  position?: number | undefined;
  /** From 0 to 1. */
  importance: number;
  /** From 0 to 1. */
  confidence: number;
  /** With `require_evidence`, only entries that have it are routed to. */
  hasEvidence: boolean;
  /** It was written as a standing fact. */
  isStanding?: boolean;
  vector?: ArrayLike<number> | undefined;
}

export interface QueryOptions {
  /** The query's embedding. It is compared with the entries whose vectors have its length. */
  vector?: ArrayLike<number> | undefined;
}

export interface Hit {
  slot: number;
  /** Higher is better. Comparable only within one search. */
  score: number;
}

export interface RoutingKnobs {
  top_k_pages: number;
  top_k_records: number;
  /** The first look-up counts as a hop, so 1 follows no link. */
  max_hops: number;
  /** This many of the newest pages have a small lead in the choice of the `top_k_pages`. */
  hot_pages: number;
  read_threshold: number;
  min_read_margin: number;
  require_evidence: boolean;
}

export type StopReason =
  | 'evidence_found'
  | 'token_evidence_override'
  | 'no_relevant_evidence'
  | 'below_read_threshold'
  | 'insufficient_evidence_margin'
  | 'router_abstained'
  | 'attribute_not_covered'
  | 'no_attribute_recognised'
  | 'explicit_unknown_request';

/** NM2's decision, with slots and page numbers in the place of ids. Scores run from 0 to 1. */
export interface Routing {
  need_memory: boolean;
  pages: number[];
  page_scores: number[];
  /** Best first. Empty when the router abstains. */
  slots: number[];
  record_scores: number[];
  hop_count: number;
  /** The slots that each hop added. */
  hop_trace: number[][];
  confidence: number;
  stop_reason: StopReason;
  top_score: number;
  score_margin: number;
  evidence_score: number;
  encode_seconds: number;
  route_seconds: number;
}
