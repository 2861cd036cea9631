import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openMemories } from '../../../../dist/app/services/memory/open.js';

/** A real store in a folder of its own, which `close` removes. */
export async function temporaryMemories() {
  const home = await mkdtemp(join(tmpdir(), 'lilith-'));
  const memories = await openMemories({ LILITH_HOME: home, LILITH_EMBEDDING_MODEL: 'off' });
  async function close() {
    await memories.close();
    await rm(home, { recursive: true, force: true });
  }
  return { memories, close };
}

export function fact(attribute, value, fields) {
  const text = `The user's ${attribute} is ${value}.`;
  return { entity: 'user', attribute, value, text, probability: 0.9, ...fields };
}

/** The held records and the turn, as the cheap tier is shown them. */
export function shownIn(prompt) {
  const items = prompt
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));
  const { assistant } = items.at(-2) ?? {};
  return { held: items.filter(({ record }) => record), assistant, turn: items.at(-1).text };
}

/** A scripted cheap tier, which understands "My X is Y." and "Forget my X." */
export function proposalFor({ held, turn }) {
  const told = [...turn.matchAll(/My ([\w ]+) is ([\w -]+)\./g)];
  const forgotten = held.filter(({ attribute }) => turn.includes(`Forget my ${attribute}.`));
  return {
    facts: told.map(([, attribute, value]) => fact(attribute, value)),
    forget: forgotten.map(({ record }) => ({ record, probability: 0.9 })),
  };
}
