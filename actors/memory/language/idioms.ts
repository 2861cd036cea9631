/** A set phrase, and what it comes to. */
const IDIOMS: [RegExp, string][] = [
  [/\b(?:do )?for (?:a living|work)\b/gi, 'job'],
  [/\b(where do(?:es)? [^,.?]{1,40}) work\b/gi, '$1 workspace'],
  [/\bhow old\b/gi, 'what age'],
  [/\bwhere (am I|is [^,.?]{1,40}|do I come) (?:originally )?from\b/gi, 'what $1 hometown'],
  [/\b(?:these days|at the moment|off the top of your head|one more time|on file)\b/gi, ''],
  [/\bgo by\b/gi, 'name'],
  [/\b(?:should|can|could|do) I (?=(?:ask|contact|talk to|reach)\b)/gi, ''],
  [/\b(did I [^,.?]{1,40}) before(?=\W*$)|(?<=\bI )used? to\b|\bformerly\b/gi, '$1 previous'],
  [/我家的?(?=[猫狗宠孩儿女老])/g, '我的'],
  [/多大(?:年纪|了)|(?<=[我他她年])多大|几岁/g, '什么年龄'],
  [/做什么工作|干什么的|做什么的/g, '什么职业'],
  [/的(?:那个|那位)人/g, '的'],
  [/多高/g, '什么身高'],
  [/多重/g, '什么体重'],
  [/哪里人/g, '哪里老家'],
  // When and how the user told it is no part of the fact.
  [
    /\b(?:based on|from|given|according to) (?:what (?:you|I)\b[^,.?]{1,40},|(?:your )?memory)/gi,
    '',
  ],
  [/\b((?:told|tell|gave|give|with|to) you|mentioned) (?:before|yesterday|last \w+)/gi, '$1'],
  [
    /(?:上次|上回|之前|以前|刚才|刚刚|昨天|前面)(?=[跟和给对让]你|告诉|[说提讲][的过到])|根据你?的?记忆/g,
    '',
  ],
  [/我(?:登记|记录|保存|设置|提供|[填留存设选定给])过?的/g, '我的'],
];

/** Puts set phrases in the words that a record would use, and drops those that say nothing. */
export function plainly(message: string): string {
  return IDIOMS.reduce((text, [idiom, meaning]) => text.replace(idiom, meaning), message);
}
