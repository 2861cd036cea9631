import type { Hit } from './types.js';

/** Best first. Of two that tie, the newer wins. */
export function byScore(a: Hit, b: Hit): number {
  return b.score - a.score || b.slot - a.slot;
}

/** Keeps the best few of many hits, without sorting them all. */
export class TopHits {
  private hits: Hit[] = [];
  private worst: Hit = { slot: -1, score: -Infinity };

  constructor(private readonly limit: number) {}

  /** A lower score than this will not be kept. */
  get floor(): number {
    return this.worst.score;
  }

  offer(slot: number, score: number): void {
    if (score < this.worst.score || (score === this.worst.score && slot < this.worst.slot)) return;
    this.hits.push({ slot, score });
    if (this.hits.length >= 2 * this.limit) this.worst = this.sorted().at(-1) ?? this.worst;
  }

  sorted(): Hit[] {
    this.hits = this.hits.sort(byScore).slice(0, this.limit);
    return this.hits;
  }
}
