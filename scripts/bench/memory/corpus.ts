import type { IngestRequest } from '../../../protocol/memory/index.js';
import { readLocomo } from '../../../benchmarks/nm2/locomo/dataset.js';

const QUESTIONS = 200;
const TURNS_PER_CONVERSATION = 500;
const DAY_MS = 86_400_000;
const FIRST_DAY = Date.UTC(2023, 0, 1);

const GENERATED_TURNS = 50_000;
const VOCABULARY = 20_000;
const SPEAKERS = ['Ada', 'Bruno', 'Chen', 'Dalia', 'Emeka', 'Freya'];
const SYLLABLES = 'ba ke mi lo tu ra ne si vo du pa ge fi zo mu la te ni ko bu'.split(' ');
export const COMMON_WORDS = (
  'the a an and or of to in on at for with that this it i you we he she they my your her his ' +
  'is are was were be been do does did have has had what when where who which how why so but'
).split(' ');

export interface Corpus {
  name: string;
  turns: { speaker: string; text: string }[];
  questions: string[];
}

/** Real turns and questions from a LoCoMo file, or without one, generated ones. */
export async function loadCorpus(path: string | undefined): Promise<Corpus> {
  if (path === undefined) return generateCorpus();
  const conversations = await readLocomo(path);
  const turns = conversations.flatMap(({ sessions }) =>
    sessions.flatMap((session) => session.turns),
  );
  const all = conversations.flatMap(({ questions }) => questions.map(({ text }) => text));
  const step = Math.ceil(all.length / QUESTIONS);
  return { name: 'LoCoMo', turns, questions: all.filter((_, index) => index % step === 0) };
}

/** The corpus repeats as often as it must, and each record gets one word of its own. */
export function turnAt(
  { turns }: Corpus,
  index: number,
): { id: string; speaker: string; text: string } {
  const { speaker = '', text = '' } = turns[index % turns.length] ?? {};
  return { id: `turn-${index}`, speaker, text: `${text} ref${index}` };
}

export function* conversationsOf(
  corpus: Corpus,
  start: number,
  end: number,
): Generator<IngestRequest> {
  for (let first = start; first < end; first += TURNS_PER_CONVERSATION) {
    const length = Math.min(TURNS_PER_CONVERSATION, end - first);
    yield {
      time: new Date(FIRST_DAY + (first / TURNS_PER_CONVERSATION) * DAY_MS).toISOString(),
      turns: Array.from({ length }, (_, offset) => turnAt(corpus, first + offset)),
    };
  }
}

/** Seeded. As in real text, half the words are common ones, and the rest follow Zipf's law. */
function generateCorpus(): Corpus {
  let state = 1;
  const random = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = (list: string[]): string => list[Math.floor(random() * list.length)] ?? '';
  const word = (): string =>
    random() < 0.5 ? pick(COMMON_WORDS) : spell(Math.floor(VOCABULARY ** random()));
  const turns = Array.from({ length: GENERATED_TURNS }, () => ({
    speaker: pick(SPEAKERS),
    text: `${Array.from({ length: 10 + Math.floor(random() * 30) }, word).join(' ')}.`,
  }));
  const questions = turns.slice(0, QUESTIONS).map(({ speaker, text }) => {
    const topic = text.split(' ').slice(0, 7).join(' ');
    return `What did ${speaker} say about ${topic}?`;
  });
  return { name: 'generated', turns, questions };
}

function spell(rank: number): string {
  const digits = [...(rank + SYLLABLES.length).toString(SYLLABLES.length)];
  return digits.map((digit) => SYLLABLES[Number.parseInt(digit, SYLLABLES.length)]).join('');
}
