import { RetrievalIndex } from '../../../../../dist/actors/memory/retrieval/index.js';
import { entryOf } from './rig.js';

/** For `measureRecall`: an index a conversation, told only what the ingest route is told. No prompts. */
export function indexRetriever() {
  let index;
  let ids;
  return {
    async ingest(_, sessions) {
      [index, ids] = [new RetrievalIndex(), []];
      for (const { time, turns } of sessions) {
        const session = { conversation: String(ids.length), time: Date.parse(time) / 1000 };
        turns.forEach(({ id, speaker, text }, position) => {
          index.add(entryOf({ ...session, position, speaker, text }, ids.length));
          ids.push(id);
        });
      }
    },
    search: async (_, query, topK) => index.search(query, topK).map(({ slot }) => ids[slot]),
    shown: async () => [],
  };
}
