import {
  keyOf,
  pairEndingAt,
  stemOf,
  termsOf,
  wordsOf,
  type Word,
} from '../../../agent/text/terms.js';

/**
 * Everyday ways to say the same thing. They only widen what is found: an attribute that is not
 * here is still matched, and told from its near misses, by its own words.
 * In `a, b > c`, a and b stand for each other and can be answered by c, but c not by them.
 */
const GROUPS = `
  live, reside, residence, based, 住, 居住, 常住, 住址, 住处 > city, town, address, home, location, move, 城市, 地址, 搬
  city, town, 城市 > live, reside, residence, move, 住
  home city, 常住城市, 居住城市, 居住地 > live, reside, residence, city, 住
  address, 地址, 住址 > live, residence, 住
  hometown, home town, native, grow, 老家, 家乡, 故乡, 籍贯
  born, birth, 出生 > birthday, birthplace, birthdate, dob, 生日
  birthday, birthdate, dob, birth date, date birth, 生日, 出生日期 > born, 出生
  birthplace, birth place, place birth, 出生地 > born
  age, 年龄, 年纪, 岁 > year old
  job, occupation, profession, career, 职业, 职位, 岗位 > work, role, title, position, 工作
  work, 工作, 上班, 就职, 任职 > employer, company, job, occupation, workspace, office, 公司, 单位, 职业
  employer, company, firm, 公司, 单位, 雇主 > work, workspace, 工作, 上班
  workspace > work, employer, company, office
  previous, former, old, 以前, 之前, 原来, 曾经
  manager, boss, supervisor, report, 经理, 上司, 主管, 领导, 老板, 上级
  lead, head, charge, responsible, 负责人, 负责 > run, manage, owner, 主管, 领导
  phone, telephone, tel, 电话, 联系方式 > mobile, cell, cellphone, 手机
  mobile, cell, cellphone, 手机 > phone, 电话
  email, e-mail, 邮箱, 电子邮件, 电子邮箱, 邮件
  wifi, wi-fi, wireless, 无线网
  password, passcode, passphrase, 密码, 口令
  favorite, like, love, prefer, enjoy, fond, 喜欢, 喜爱, 爱, 偏好
  dislike, hate, 讨厌
  hobby, pastime, interest, fun, 爱好, 兴趣
  allergy, allergic, 过敏, 过敏原
  food, dish, meal, cuisine, eat, 食物, 菜, 吃
  car, vehicle, automobile, drive, 车, 汽车, 开车
  bike, bicycle, cycling, 自行车, 单车
  spouse, partner, married, 配偶, 爱人 > wife, husband, 妻子, 丈夫, 老婆, 老公
  wife, 妻子, 老婆, 太太 > spouse
  husband, 丈夫, 老公 > spouse
  mother, mom, mum, 妈妈, 母亲, 妈
  father, dad, 爸爸, 父亲, 爸
  grandmother, grandma, granny
  grandfather, grandpa
  parent, 父母 > mother, mom, father, dad
  child, kid, 孩子, 小孩 > son, daughter, 儿子, 女儿
  sibling > sister, brother
  friend, buddy, pal, 朋友
  colleague, coworker, co-worker, 同事
  dog, puppy, pup, 狗
  cat, kitten, kitty, 猫
  doctor, physician, gp, 医生, 大夫
  school, university, college, 学校, 大学, 母校, 上学 > study, graduate, 毕业
  study, major, 专业 > degree, university, school
  salary, wage, earn, income, 工资, 薪水, 月薪, 收入
  price, cost, 价格, 价钱
  height, tall, 身高
  weight, weigh, heavy, 体重
  deadline, due, 截止
  expiry, expire, expiration, 到期, 过期, 有效期
  start, begin, 开始
  finish, end, complete, 结束
  buy, purchase, 买, 购买
  movie, film, 电影
  photo, picture, pic, photograph, 照片
  book, novel, 书 > read
  song, tune, track, 歌
  trip, travel, journey, vacation, holiday, 旅行, 旅游 > visit
  shop, store, 商店
  house, home, apartment, flat, 家庭, 家里, 住宅
  location, located, situated, 位置, 位于, 地点
  name, called, 名字, 姓名, 名称, 叫
  number, id, 号码, 编号, 号
  timezone, time zone, 时区
  employee number, employee id, staff number, staff id, 工号, 员工编号, 员工号, 职工号
  student number, student id, 学号
  username, login, handle, 用户名, 账号, 帐号
  nickname, alias, 昵称, 外号, 绰号, 小名
  surname, last name, family name, 姓氏
  combination, pin > code, password, passcode
  license plate, number plate, registration, 车牌, 牌照
  extension, ext, 分机
  department, dept, division, 部门
  database, db, 数据库
  repository, repo, 仓库
  blood type, blood group, 血型
  medication, medicine, drug, pill, prescription, 药, 药物
  native language, first language, mother tongue, 母语
  nationality, citizenship, citizen, 国籍
  author, writer, 作者, 作家 > write
  teacher, instructor, tutor, lecturer, teach, 老师, 教师
  advisor, adviser, advise, mentor, 导师
  owner, own, belong, 所有者
  supplier, vendor, provider, 供应商
  client, customer, 客户
  roommate, flatmate, housemate, 室友
  lawyer, attorney, solicitor, 律师
  subscribe, subscription, 订阅
  decide, decision, 决定
  budget, 预算, 经费
  goal, aim, objective, target, 目标
  zip, postcode, postal, 邮编
  color, 颜色 > red, orange, yellow, green, blue, purple, pink, brown, black, white, grey, gray
  language, speak, 语言 > english, chinese, mandarin, spanish, french, german, japanese, arabic
  drink, beverage, 饮料, 饮品, 喝 > coffee, tea, juice, wine, beer, 咖啡, 茶
  pet, animal, 宠物 > dog, cat, puppy, kitten, rabbit, hamster, parrot, fish, horse, 狗, 猫
  exercise, workout, 锻炼, 健身 > gym, run, jog, swim, yoga, cycling, training
  sport, 运动 > football, soccer, basketball, baseball, tennis, golf, hockey, rugby, cricket, volleyball, badminton, swim, ski, surf, 足球, 篮球, 羽毛球, 游泳, 跑步
  instrument, 乐器 > piano, guitar, violin, cello, drum, flute, trumpet, saxophone, 钢琴, 吉他, 小提琴
  music, 音乐 > song, band, album, concert, jazz, rock, pop, classical
  art, artwork > painting, drawing, sculpture, sketch
  family, relatives, 家人 > mother, mom, father, dad, parent, sister, brother, child, kid, son, daughter, wife, husband
  country, abroad, 国家 > america, canada, mexico, brazil, uk, england, ireland, france, germany, italy, spain, china, japan, korea, india, australia
  diet, dietary, 饮食 > vegetarian, vegan, halal, kosher, 素
  illness, disease, health > sick, ill, injury, hospital, diagnosed
`;
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];
const SPELLABLE = /^[a-z]{5,16}$/;
const MIN_PART_CHARS = 4;

/** Terms that must all be present. */
export type Phrase = string[];

const MAX_PHRASE_WORDS = 4;
const MIN_ROOT_CHARS = 3;
/** What the stemmer leaves on: allergi-c, lead-er, act-or, art-ist. */
const ENDINGS = ['i', 'er', 'or', 'ist', 'ship', 'hood'];

let table: Map<string, Phrase[]> | undefined;

function readGroups(): Map<string, Phrase[]> {
  const phrases = new Map<string, Phrase[]>();
  for (const line of GROUPS.trim().split('\n')) {
    const [same = [], narrower = []] = line.split('>').map((side) => side.split(',').map(wordsOf));
    for (const key of new Set(same.map(keyOf))) {
      const others = [...same, ...narrower].filter((words) => keyOf(words) !== key);
      phrases.set(key, [...(phrases.get(key) ?? []), ...others.map(phraseOf)]);
    }
  }
  return phrases;
}

function phraseOf(words: Word[]): Phrase {
  const pairs = words.flatMap((_, index) => pairEndingAt(words, index) ?? []);
  return pairs.length > 0 ? pairs : termsOf(words);
}

/** "Code name" may be held as "codename", and the other way round. */
function compoundForms(words: Word[], index: number): Phrase[] {
  const [before, word, next] = [words[index - 1], words[index]!, words[index + 1]];
  if (word.isCharacter || word.isCapitalised) return [];
  const { spelling } = word;
  const forms: string[][] = [];
  if (before && word.isJoined) forms.push([before.spelling + spelling]);
  if (next?.isJoined) forms.push([spelling + next.spelling]);
  for (let cut = MIN_PART_CHARS; cut <= spelling.length - MIN_PART_CHARS; cut++) {
    forms.push([spelling.slice(0, cut), spelling.slice(cut)]);
  }
  return forms.map((form) => form.map(stemOf));
}

function derivedForms({ term, spelling, isCharacter, isCapitalised }: Word): Phrase[] {
  if (isCharacter || isCapitalised || term.length < MIN_ROOT_CHARS) return [];
  const forms = ENDINGS.map((end) =>
    term.endsWith(end) ? term.slice(0, -end.length) : term + end,
  );
  // Short words keep their "ment", and lose their "y": pai, payment.
  forms.push(
    stemOf(spelling.replace(/(?:ment)?s?$/, (end) => (end.startsWith('m') ? '' : 'ment'))),
  );
  return forms.filter((form) => form.length >= MIN_ROOT_CHARS).map((form) => [form]);
}

export function isInThesaurus(word: Word): boolean {
  table ??= readGroups();
  return table.has(word.term);
}

/** For each word, the other phrases that can stand for it, or for a phrase that it is part of. */
export function alternativesOf(words: Word[]): Phrase[][] {
  table ??= readGroups();
  const alternatives = words.map((word, index) => [
    ...derivedForms(word),
    ...compoundForms(words, index),
  ]);

  for (let start = 0; start < words.length;) {
    let span = words.slice(start, start + MAX_PHRASE_WORDS);
    while (span.length > 1 && !table.has(keyOf(span))) span = span.slice(0, -1);
    const phrases = table.get(keyOf(span)) ?? [];
    for (const found of alternatives.slice(start, start + span.length)) found.push(...phrases);
    start += span.length;
  }
  return alternatives;
}

/** What a word that no record has may have been meant as: one slip away, or a part of it. */
export function respellings(term: string): string[] {
  if (!SPELLABLE.test(term)) return [];
  const spellings: string[] = [];
  // People seldom get the first letter wrong.
  for (let cut = 1; cut <= term.length; cut++) {
    const [head, tail] = [term.slice(0, cut), term.slice(cut)];
    spellings.push(head + tail.slice(1), head + tail.charAt(1) + tail.charAt(0) + tail.slice(2));
    spellings.push(...LETTERS.map((letter) => head + letter + tail));
    spellings.push(...[head, tail].filter((part) => part.length >= MIN_PART_CHARS));
  }
  return spellings;
}
