// The OpenAI-compatible chat proxy: it adds the user's memory to a request, passes that to the
// configured model, and learns from the turn.
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import {
  memoryForTurn,
  type MemoryMode,
  type TurnMemory,
  type TurnReport,
  type UserTurn,
} from '../../../actors/memory/conversation/index.js';
import { allowanceFor } from '../../../actors/memory/block.js';
import { createModel } from '../../../agent/model/client.js';
import {
  askCheapUrgently,
  replyOrThrow,
  URGENT_TIMEOUT_SECONDS,
} from '../../../agent/model/helper.js';
import type { Model } from '../../../agent/model/model.js';
import type { Memories } from '../../services/memory/open.js';
import type { Tiers } from '../../settings/models.js';
import { withinSeconds } from '../errors.js';
import { Upstream } from './upstream.js';

const TURN_SECONDS = URGENT_TIMEOUT_SECONDS + 30;
const MAX_UNANSWERED = 10_000;
/** Longer than a client's timeout, after which it retries. */
const RETRY_WINDOW_MS = 15 * 60_000;
const MAX_REPORTS = 1000;
const ID_CHARS = 32;

/** What the server has only when a model is set. */
export interface Chat {
  upstream: Upstream;
  turns: Turns;
  cheapModel: string;
}

export function openChat(tiers: Tiers, memories: Memories, warn: (problem: string) => void): Chat {
  return {
    upstream: new Upstream(tiers.agent),
    turns: new Turns(memories, createModel(tiers), allowanceFor(tiers.agent.contextWindow), warn),
    cheapModel: tiers.cheap.model,
  };
}

interface TurnRequest extends Omit<UserTurn, 'id'> {
  user: string;
  /** Stands for the conversation up to this turn. */
  digest: string;
  /** False for a tool round, a history that is sent again, or a client's own request. */
  isNew: boolean;
  mode: MemoryMode;
  signal: AbortSignal;
}

interface Attempt {
  turnId: string;
  wasRead: Promise<boolean>;
}

interface PreparedTurn extends TurnMemory {
  /** To be called once the model's answer is on its way to the client. */
  markAnswered: () => void;
}

/**
 * The memory's side of the chat requests that one server gets. The same conversation again is a
 * retry until it has been answered. After that, an opening message is the user saying the same
 * thing anew, and a longer conversation is one that the client sends again.
 */
class Turns {
  readonly #unanswered = new LRUCache<string, Attempt>({
    max: MAX_UNANSWERED,
    ttl: RETRY_WINDOW_MS,
  });
  /** By user and conversation. A tool round of the turn must know which facts came from it. */
  readonly #turnIds = new LRUCache<string, string>({ max: MAX_UNANSWERED });
  readonly #reports = new LRUCache<string, TurnReport>({ max: MAX_REPORTS });
  /** Each user's last note on forgetting, which a retry or a tool round must repeat. */
  readonly #notes = new LRUCache<string, { digest: string; note: string }>({ max: MAX_REPORTS });

  constructor(
    private readonly memories: Memories,
    private readonly model: Model,
    private readonly maxTokens: number,
    private readonly warn: (problem: string) => void,
  ) {}

  async prepare(request: TurnRequest): Promise<PreparedTurn> {
    const { user, digest, isNew, nm2 } = request;
    const mode = request.mode === 'on' && !isNew ? 'read_only' : request.mode;
    const key = JSON.stringify([user, digest, mode, nm2]);
    const conversation = JSON.stringify([user, digest]);
    const knownId = mode === 'on' ? undefined : this.#turnIds.get(conversation);
    const earlier = this.#unanswered.get(key) ?? firstAttempt(knownId ?? turnIdOf(request));
    const preparing = withinSeconds(TURN_SECONDS, this.#prepare({ ...request, mode }, earlier));
    if (mode === 'on') {
      this.#turnIds.set(conversation, earlier.turnId);
      const wasRead = preparing.then(isRead, () => earlier.wasRead);
      this.#unanswered.set(key, { turnId: earlier.turnId, wasRead });
    }
    return { ...(await preparing), markAnswered: () => void this.#unanswered.delete(key) };
  }

  lastReportOf(user: string): TurnReport | undefined {
    return this.#reports.get(user);
  }

  /** For a user who has been deleted. */
  drop(user: string): void {
    this.#reports.delete(user);
    this.#notes.delete(user);
  }

  async #prepare(request: TurnRequest, earlier: Attempt): Promise<TurnMemory> {
    const { user, text, nm2, mayRepeat, mode, signal } = request;
    // A retry that overtakes an earlier attempt waits for it here.
    const wasRead = await earlier.wasRead;
    const turn = { id: earlier.turnId, text, nm2, mayRepeat, earlier: request.earlier };
    // Further pages of records are given up in time to act on those that were read.
    const inTime = AbortSignal.any([signal, AbortSignal.timeout(URGENT_TIMEOUT_SECONDS * 1000)]);
    const prepared = await memoryForTurn(turn, {
      mode,
      wasRead,
      maxTokens: this.maxTokens,
      memory: this.memories.memoryOf(user),
      ask: (messages, call) =>
        askCheapUrgently(this.model, messages, call ? inTime : signal).then(replyOrThrow),
    });
    const { learn } = prepared.report;
    if (learn?.outcome === 'failed' && !signal.aborted) {
      this.warn(`Nothing was learned from a turn. ${learn.problem}`);
    }
    this.#reports.set(user, prepared.report);
    const parts = [prepared.block, this.#noteFor(request, prepared)];
    return { ...prepared, block: parts.filter(Boolean).join('\n\n') || undefined };
  }

  #noteFor({ user, digest, isNew }: TurnRequest, { note, report }: TurnMemory): string | undefined {
    if (report.memory_mode === 'off') return undefined;
    if (isNew && report.learn?.outcome !== 'repeat') {
      if (note) this.#notes.set(user, { digest, note });
      return note;
    }
    const last = this.#notes.get(user);
    return last?.digest === digest ? last.note : undefined;
  }
}

/** Memory reads no turn twice under one id, even after a restart. */
function turnIdOf({ digest, earlier = [] }: TurnRequest): string {
  const isOpening = !earlier.some(({ role }) => role === 'user');
  return `chat-${isOpening ? randomUUID() : digest.slice(0, ID_CHARS)}`;
}

function firstAttempt(turnId: string): Attempt {
  return { turnId, wasRead: Promise.resolve(false) };
}

function isRead({ report }: TurnMemory): boolean {
  return report.learn?.outcome !== 'failed';
}
