// Grammar, not subject matter: these lists say how a word is used, in any conversation.

function list(words: string): string[] {
  return words.trim().split(/\s+/);
}

/** Never indexed. Contractions are split at the apostrophe first. */
export const FUNCTION_WORDS = new Set(
  list(`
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

/** Indexed, but a question means the same without them. */
export const FILLERS = list(`
  please pls kindly hi hello hey thanks thank sorry ok okay oh um hmm well yes yeah anyway btw tell
  remind remember recall know forget say mention wonder quickly again actually exactly really exact
  currently current now nowadays today right still ever usually usual normally typically recently
  earlier already always often likely probably maybe will may person someone anyone somebody thing
  something anything one supposed originally presently lately generally mostly stored saved info information full
`);

/** They say little beside another noun, so an answer need not repeat them. */
export const LIGHT_WORDS = list(`
  ask need want let give show find look check confirm get go come use using put keep set take leave
  wear attend sit hold carry belong choose pick assign register list happen way quick question best
  memory detail record chance main hide store follow fit special particular specific
  放 去 用 穿 养 读 做 过 拿 找 查 到 要 该 再 又 都 才 搁 存
`);

/** Nouns that name the form of an answer: "badge number" asks for no more than "badge". */
export const GENERIC_NOUNS = list(`
  name call number id code type kind sort date day time year month place location located address
  brand model amount value size level spot field area method 号 码 名 字 叫 姓 称 型 类 种 日 期 时 间 地 点 址 方 牌
`);

/** Those of them that a thing's name does not answer: "the address of my employer". */
export const IDENTIFIERS = list('number id code address 号 码 址');

/** Whose a fact is, or when it held. A question that leaves these out is about something else. */
export const QUALIFIERS = list(`
  mother father mom mum dad parent sister brother sibling son daughter child kid baby wife husband
  spouse partner girlfriend boyfriend fiance fiancee grandmother grandfather grandma grandpa aunt
  uncle cousin niece nephew friend colleague coworker boss manager neighbour neighbor roommate
  landlord doctor dentist teacher assistant dog cat pet previous former ex
  妈 爸 母亲 父亲 父母 姐 妹 哥 弟 儿子 女儿 孩子 妻子 老婆 丈夫 老公 爱人 爷爷 奶奶 外公 外婆
  朋友 同事 同学 老板 经理 领导 邻居 室友 房东 医生 老师 导师 狗 猫 宠物 以前 曾经
`);

/** Chinese function words and fillers. They end a run of characters, as a space would. */
export const HAN_FUNCTION_WORDS = list(`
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

export const BASE_FORMS = new Map(
  IRREGULAR.split('|').flatMap((row) => {
    const [base = '', ...forms] = list(row);
    return forms.map((form) => [form, base] as const);
  }),
);
