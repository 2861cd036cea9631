import { keyOf, pairEndingAt, wordList, wordsOf, type Word } from '../../../agent/text/terms.js';

/** Indexed, but a question means the same without them. */
const FILLERS = wordList(`
  please pls kindly hi hello hey thanks thank sorry ok okay oh um hmm well yes yeah anyway btw tell
  remind remember recall know forget say mention wonder quickly again actually exactly really exact
  currently current now nowadays today right still ever usually usual normally typically recently
  earlier already always often likely probably maybe will may person someone anyone somebody thing
  something anything one supposed originally presently lately generally mostly stored saved info information full
`);

/** They say little beside another noun, so an answer need not repeat them. */
const LIGHT_WORDS = wordList(`
  ask need want let give show find look check confirm get go come use using put keep set take leave
  wear attend sit hold carry belong choose pick assign register list happen way quick question best
  memory detail record chance main hide store follow fit special particular specific
  放 去 用 穿 养 读 做 过 拿 找 查 到 要 该 再 又 都 才 搁 存
`);

/** Nouns that name the form of an answer: "badge number" asks for no more than "badge". */
const GENERIC_NOUNS = wordList(`
  name call number id code type kind sort date day time year month place location located address
  brand model amount value size level spot field area method 号 码 名 字 叫 姓 称 型 类 种 日 期 时 间 地 点 址 方 牌
`);

/** Those of them that a thing's name does not answer: "the address of my employer". */
const IDENTIFIERS = wordList('number id code address 号 码 址');

/** Whose a fact is, or when it held. A question that leaves these out is about something else. */
const QUALIFIERS = wordList(`
  mother father mom mum dad parent sister brother sibling son daughter child kid baby wife husband
  spouse partner girlfriend boyfriend fiance fiancee grandmother grandfather grandma grandpa aunt
  uncle cousin niece nephew friend colleague coworker boss manager neighbour neighbor roommate
  landlord doctor dentist teacher assistant dog cat pet previous former ex
  妈 爸 母亲 父亲 父母 姐 妹 哥 弟 儿子 女儿 孩子 妻子 老婆 丈夫 老公 爱人 爷爷 奶奶 外公 外婆
  朋友 同事 同学 老板 经理 领导 邻居 室友 房东 医生 老师 导师 狗 猫 宠物 以前 曾经
`);

/** By spelling, since stems would confuse "person" with "personal" and "likely" with "like". */
function inflected(list: string[], endings = ['ed']): Set<string> {
  return new Set(
    list.flatMap((word) => [word, `${word}s`, ...endings.map((end) => word.replace(/e?$/, end))]),
  );
}

const fillers = inflected(FILLERS);
const lightWords = inflected(LIGHT_WORDS, ['ed', 'ing']);
const identifiers = inflected(IDENTIFIERS);
const generics = inflected(GENERIC_NOUNS);
const qualifiers = new Set(QUALIFIERS.map((word) => keyOf(wordsOf(word)).replaceAll(' ', '')));

/** "Will" and "May" are fillers only when they are not written as names. */
export function isFiller(word: Word): boolean {
  return fillers.has(word.spelling) && !word.isCapitalised && !word.isOwner;
}

export function isLight(word: Word): boolean {
  return lightWords.has(word.spelling);
}

export function isGeneric(word: Word): boolean {
  return generics.has(word.spelling);
}

export function isIdentifier(word: Word): boolean {
  return identifiers.has(word.spelling);
}

/** The terms among these words that say whose a fact is, or that it is past. */
export function qualifiersIn(words: Word[]): string[] {
  const terms = words.flatMap((word, index) => [word.term, pairEndingAt(words, index) ?? '']);
  return terms.filter((term) => qualifiers.has(term));
}
