// Measures what reaches the prompt, through the function that chat and the proxy call for each turn.
import { randomUUID } from 'node:crypto';
import type { Memory } from '../../../actors/memory/client.js';
import { memoryForTurn, type TurnMemory } from '../../../actors/memory/conversation/index.js';
import { evidenceText } from '../../../agent/text/evidence.js';

/** A store with nothing in it. */
export interface EmptyStore {
  memoryOf(user: string): Memory;
  /** Resolves when each record has its vector, if there is a model. */
  embedAll(): Promise<void>;
}

/** What the first message of a new conversation is shown. Nothing is learned from it. */
export function promptFor(memory: Memory, text: string): Promise<TurnMemory> {
  const ask = (): never => {
    throw new Error('A read-only turn asks no model.');
  };
  return memoryForTurn({ id: randomUUID(), text }, { mode: 'read_only', memory, ask });
}

/** Whether the prompt has the whole of this text. */
export function shows({ block = '' }: TurnMemory, text: string): boolean {
  return block.includes(evidenceText(text.trim()));
}
