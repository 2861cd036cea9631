import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import { COMMON_WORDS, turnAt, type Corpus } from './corpus.js';
import { timeEach, timingOf, type Timing } from './timing.js';

const STOP_WORDS = new Set(COMMON_WORDS);

function stemUnlessCommon(word: string): string | null {
  return STOP_WORDS.has(word.toLowerCase()) ? null : stemmer(word);
}

/** With stop words and stems, which make it several times faster than its defaults do. */
export async function timeMiniSearch(corpus: Corpus, records: number): Promise<Timing> {
  const index = new MiniSearch({ fields: ['speaker', 'text'], processTerm: stemUnlessCommon });
  for (let record = 0; record < records; record++) index.add(turnAt(corpus, record));
  return timingOf(await timeEach(corpus.questions, (question) => index.search(question)));
}
