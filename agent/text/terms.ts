// The terms that a text is indexed by: the stems of its words, less those that are only grammar.
// Knowledge bases and memory's saved indexes store them, so a change here needs a migration.
import { stemmer } from 'stemmer';
import { LETTER, UNSPACED } from './words.js';

/** A content word. In a script written without spaces, each character is one. */
export interface Word {
  /** In lower case, and in its base form if it is irregular. */
  spelling: string;
  /** Its stem. */
  term: string;
  isCharacter: boolean;
  /** It directly follows the content word before it, as in a compound. */
  isJoined: boolean;
  /** It has a capital, and is not the first word of the text. */
  isCapitalised: boolean;
  /** It is followed by 's or 的. */
  isOwner: boolean;
  /** The function words between it and the content word before it. */
  after: string[];
}

/** Never indexed. Contractions are split at the apostrophe first. */
const FUNCTION_WORDS = new Set(
  wordList(`
    a an the this that these those some any each every all both either neither other another such
    i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her
    hers herself it its itself they them their theirs themselves user im ive whats wheres whos
    what which who whom whose when where why how whoever whichever whatever am is are was were be been being do does did done
    doing have has had having would shall should can cannot could might must not no nor and or but
    if then than so as because while since until although though whether of in on at by for with
    without about to from into onto over under up down out off through during before after between
    among against around towards there here very too also just only more most much many own same
  `),
);

/** Chinese function words and fillers. They end a run of characters, as a space would. */
const HAN_FUNCTION_WORDS = wordList(`
  我们 你们 他们 她们 咱们 自己 本人 用户 我 你 您 他 她 它 咱 的 了 吗 呢 吧 啊 呀 嘛 哦 啦 么
  为什么 什么时候 什么 怎么样 怎么 如何 多少 哪里 哪儿 哪个 哪些 哪一 哪家 哪位 哪天 哪年 哪种
  哪所 哪座 哪款 哪支 哪本 哪门 哪 谁 啥 几号 几点 几月 几 是不是 有没有 能不能 是否 是 在 有 和
  与 跟 或者 以及 还有 还是 还 也 就 很 最 对 把 被 给 从 由 于 这个 那个 这 那 一个 一只 一辆
  一下 个 些 着 请问 请 麻烦 告诉 记得 记不清 记住 知道 忘记 忘 想问 想 说过 提过 提到 来着 帮
  可以 现在 目前 当前 如今 平时 平常 一般 通常 到底 究竟 具体 已经 一直 今年 你好 谢谢 顺便 查询
  发给 再说 一遍 多大 多长 多久 关于 时候 使用 用的 养的 养了 说的 讲过 不好意思 应该 需要 一共 大概
  其实 然后 另外 最近 经常 所在
`);

/** A base form, then the forms that a stemmer cannot trace back to it. */
const IRREGULAR = `
  become became|begin began begun|bite bitten|blow blew blown|break broke broken|bring brought
  |build built|buy bought|catch caught|choose chose chosen|come came|deal dealt|dig dug
  |draw drew drawn|dream dreamt|drink drank drunk|drive drove driven|eat ate eaten|fall fell fallen
  |feed fed|feel felt|fight fought|find found|fly flew flown flies|forget forgot forgotten
  |freeze froze frozen|get got gotten|give gave given|go went gone goes|grow grew grown|hang hung
  |hear heard|hide hid hidden|hold held|keep kept|know knew known|lead led|learn learnt|lend lent
  |lose lost|make made|mean meant|meet met|pay paid|ride rode ridden|ring rang rung|run ran|say said
  |see saw seen|seek sought|sell sold|send sent|shake shook shaken|shoot shot|show shown
  |sing sang sung|sit sat|sleep slept|speak spoke spoken|spend spent|stand stood|steal stole stolen
  |stick stuck|swim swam swum|take took taken|teach taught|tear tore torn|tell told|think thought
  |throw threw thrown|understand understood|wake woke woken|wear wore worn|win won
  |write wrote written|child children|person people|man men|woman women|foot feet|tooth teeth
  |mouse mice|wife wives|knife knives|shelf shelves|favorite favourite favourites fave fav
  |color colour colours|center centre|theater theatre|license licence|neighbor neighbour neighbours
`;

const BASE_FORMS = new Map(
  IRREGULAR.split('|').flatMap((row) => {
    const [base = '', ...forms] = wordList(row);
    return forms.map((form) => [form, base] as const);
  }),
);

const MAX_WORD_CHARS = 64;
const MAX_CACHED_STEMS = 20_000;
const LONGEST_FIRST = HAN_FUNCTION_WORDS.toSorted((a, b) => b.length - a.length).join('|');
const TOKEN = new RegExp(
  String.raw`(${LETTER}{1,${MAX_WORD_CHARS}}[+#]{0,2})('(?:s|t|d|m|re|ve|ll)\b|(?<=s)'(?= ))?` +
    String.raw`|(${LONGEST_FIRST})|([${UNSPACED}])|[,.;:!?()。、\n]`,
  'giu',
);
const PAIR = new RegExp(`^[${UNSPACED}]{2}$`, 'u');

const stems = new Map<string, string>();

export function wordList(words: string): string[] {
  return words.trim().split(/\s+/);
}

/** "Go" for "went". Any regular word is returned as it is. */
export function baseFormOf(word: string): string {
  return BASE_FORMS.get(word) ?? word;
}

export function stemOf(word: string): string {
  if (/[^a-z]/.test(word)) return word;
  let stem = stems.get(word);
  if (stem === undefined) {
    if (stems.size >= MAX_CACHED_STEMS) stems.clear();
    stem = stemmer(word);
    stems.set(word, stem);
  }
  return stem;
}

/** The content words of a text from `normalise`. */
export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  let after: string[] = [];
  let isJoined = false;

  // `matchAll` would copy the long pattern at every call.
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [, spelled, clitic = '', particle, character] = match;
    const lower = spelled?.toLowerCase();
    const previous = words.at(-1);
    // The "A" of "vitamin A" is a label, not an article.
    const isLabel = spelled === 'A' && isJoined;
    const isGrammar = lower && !isLabel && (FUNCTION_WORDS.has(lower) || /'t/i.test(clitic));

    if (character ?? (lower && !isGrammar)) {
      const isCharacter = character !== undefined;
      const spelling = character ?? baseFormOf(lower ?? '');
      words.push({
        spelling,
        term: stemOf(spelling),
        isCharacter,
        isJoined,
        isCapitalised: match.index > 0 && spelled !== lower,
        isOwner: /^'s?$/i.test(clitic),
        after,
      });
      after = [];
      isJoined = clitic === '';
    } else {
      if (particle === '的' && isJoined && previous) previous.isOwner = true;
      after.push(lower ?? match[0]);
      isJoined = false;
    }
  }
  return words;
}

/** The two characters that end at this word, if it continues a run of characters. */
export function pairEndingAt(words: Word[], index: number): string | undefined {
  const [first, second] = [words[index - 1], words[index]];
  if (!first?.isCharacter || !second?.isCharacter || !second.isJoined) return undefined;
  return first.term + second.term;
}

export function isPair(term: string): boolean {
  return PAIR.test(term);
}

/** What is indexed for these words: each one, and each pair of neighbouring characters. */
export function termsOf(words: Word[]): string[] {
  const terms: string[] = [];
  words.forEach((word, index) => {
    terms.push(word.term);
    const pair = pairEndingAt(words, index);
    if (pair) terms.push(pair);
  });
  return terms;
}

/** One spelling for a name or phrase, whatever its case, inflection and spacing. */
export function keyOf(words: Word[]): string {
  return words.map((word) => word.term).join(' ');
}
