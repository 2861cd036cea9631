// Every pattern here reads `plainWords`: lower case, with one space for any run of punctuation.

const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

/** These stand where an answer should be. "None", "null" and "0" are answers. */
const FILLER = anyOf(
  'unknown|unclear|uncertain|unsure|undetermined|undeterminable|unavailable',
  'n ?a|tbd|idk|to be determined|placeholder|your (?:final )?answer(?: here)?',
  'not (?:yet )?(?:applicable|available|found|known|determined|specified|provided|stated|mentioned)',
  'no (?:definitive |concrete |clear )?(?:answer|data|information|results?)(?: found| available)?',
  '(?:none|nothing) found|(?:data|information) (?:not available|unavailable)',
  '(?:i am )?not sure|(?:i have )?no idea|(?:i )?do not know',
  '(?:i )?(?:cannot|could not|impossible to|unable to) (?:tell|say|find)',
  '未知|不[详詳明]|不可知|待定|[暂暫][无無]|不[适適]用|未(?:提供|提及|[确確]定)',
  '[找查]不到|(?:未|[没沒]有?)找到(?:答案)?|(?:[暂暫]?[无無]|[没沒]有)(?:答案|数据|數據|信息)',
);
const ONLY_FILLERS = new RegExp(
  `^${FILLER}(?: (?:or )?${FILLER})?(?: (?:yet|so far|at this time|sorry))?$`,
  'u',
);

const FIND =
  '(?:\\w+ly )?(?:determine|find|answer|identify|verify|confirm|locate|access|retrieve|provide|calculate|complete)\\b';

/** These are how a reply gives up, whatever follows them. */
const GIVING_UP = anyOf(
  `(?:i am |i was )?(?:unable|not able|not possible|impossible) to ${FIND}`,
  `(?:i am |i was )(?:unable|not able) to (?:tell|say)\\b`,
  `i (?:cannot|could not) ${FIND}`,
  '(?:cannot|could not) (?:determine|identify|verify|answer|find (?:the|an|any) (?:answer|information))\\b',
  '(?:cannot|could not|unable to) be (?:determined|found|answered|identified|verified|confirmed|established|located)\\b',
  'i do not (?:know the answer|have (?:enough|sufficient|access))\\b',
  '(?:not enough|insufficient) (?:information|data|evidence|context)\\b',
  '我?(?:[无無][法从從]|不能|未能)(?:[确確][定认認]|回答|判[断斷]|得[知出]|找到|[获獲]取|[给給]出|查明|[计計]算)',
  '我?不(?:知道|[确確]定|清楚)(?:答案|$| )',
  '(?:信息|[资資][料訊]|[证證][据據])不足(?!症)|[没沒]有足[够夠]的?(?:信息|[资資][料訊])',
);
const OPENS_BY_GIVING_UP = new RegExp(`^${GIVING_UP}`, 'u');
const GIVES_UP_ANYWHERE = new RegExp(
  anyOf(
    GIVING_UP,
    '\\bi do not know\\b',
    `(?:answer (?:is|remains)|found) ${FILLER}$`,
    '答案是?未知',
  ),
  'u',
);

const LEAD_IN = anyOf(
  '(?:i am sorry|sorry|i apologi[sz]e|unfortunately|but|still|it is|there is)\\b',
  '(?:the answer(?: is| remains)?|answer)(?= )',
  '(?:based on|from|with) the (?:\\w+ ){0,2}?(?:information|data|evidence|sources)(?: available| provided)?\\b',
  '很?抱歉|[对對]不起|答案是?|[暂暫][时時]|目前|尚|根[据據]\\S{0,6}?(?:信息|[资資][料訊])',
);
const PREAMBLE = new RegExp(`^(?:${LEAD_IN} ?)+(?=.)`, 'u');

/** Every filler and way of giving up holds one of these. Most answers are spared compiling the rest. */
const KEYWORD =
  /un|no|n ?a|tbd|idk|determined|placeholder|your|impossible|insufficient|[\u4e00-\u9fff]/;

/** "Unknown (no source gives it)" is as empty as "Unknown". */
const REMARK = /\s?[(（][^()（）]{0,300}[)）]\W{0,3}$|(?:\s[-–—]\s|[.:;]\s|[。：；]).*/su;

/** Sodium, and answers that are a sign. */
const SYMBOL = /^(?:Na\.?|[^\p{L}\p{N}\s?？.…—-]+|[.-])$/u;

/** Giving up is said early or not at all, and this keeps the work small. */
const MAX_CHARS = 2000;

/** `isMarked` says that the text is the answer itself, and not a reply that may hold one. */
export function isPlaceholder(text: string, { isMarked } = { isMarked: true }): boolean {
  const answer = text.slice(0, MAX_CHARS).trim();
  const withoutRemark = answer.replace(REMARK, '');
  if (SYMBOL.test(answer) || SYMBOL.test(withoutRemark)) return false;

  const plain = plainWords(answer);
  if (!KEYWORD.test(plain)) return plain === '';
  const words = plain.replace(PREAMBLE, '');
  if (ONLY_FILLERS.test(words)) return true;
  if (ONLY_FILLERS.test(plainWords(withoutRemark))) return true;
  return (isMarked ? OPENS_BY_GIVING_UP : GIVES_UP_ANYWHERE).test(words);
}

function plainWords(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}/gu, '')
    .replace(/\bcan(?:['’]?t| not)\b/g, 'cannot')
    .replace(/\b(do|could)n['’]?t\b/g, '$1 not')
    .replace(/\bi['’]m\b/g, 'i am')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();
}
