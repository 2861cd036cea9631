// Words that show how a sentence is meant. They only ever make memory more careful: a record's
// text is the user's own words whether or not a cue is known, so a missing one cannot reverse it.
import { normalise } from '../../../agent/text/words.js';

/** Matches `words` whole and `unspaced` anywhere, in a text that has been through `normalise`. */
function cue(words: string[], unspaced: string): RegExp {
  const pattern = String.raw`(?<![\p{L}\p{N}])(?:${words.join('|')})(?![\p{L}\p{N}])|${unspaced}`;
  return new RegExp(normalise(pattern), 'giu');
}

const CUES = {
  denial: cue(
    [
      "not|\\p{L}+n't|(?:do|does|ca|wo|is)nt|cannot|never|neither|nor|without|no (?:longer|more)",
      '(?<=(?:have|has|eat|take|drink|yo|ya) |^\\s*)no|stop(?:ped|s)?|quit|ceased|discontinued',
      'g[ai]ven? up|dropped|off|done with|avoids?|hates?|dislikes?|left|sold|cancell?ed|outgr[eo]wn?',
      'nicht|kein\\p{L}*|nie|niemals|aufgehört|abgesetzt|niet|geen|nooit|gestopt|inte|ikke',
      "ne|n'\\p{L}+|pas|jamais|arrêté|nunca|dej[éó] de|dejado|não|parei|deixei|non(?!-)|smesso",
      'не|никогда|бросил\\p{L}*|перестал\\p{L}*|przestał\\p{L}*|değil|không|tidak|لا|לא|नहीं|안|못',
    ],
    '不|没|沒|停|戒|ない|ません|やめ|止め|않|끊|ไม่',
  ),
  past: cue(
    [
      "(?<!am |'m |is |get )used to|formerly|previously|grew up|back then|when i was|as a (?:child|kid)",
      '(?<!(?:have|has|ve) (?:\\p{L}+ )?)(?:lived|worked)|my (?:old|former)',
      '(?:i|we|user) (?:was|were|had)(?! (?:\\p{L}+(?:ed|rn|en)|just|told|to)\\b)',
      'früher|damals|wohnte|vroeger|autrefois|habitais|solía|vivía|morava|abitavo|раньше|жила?',
    ],
    '以前|曾经|曾經|从前|小时候|昔|かつて|예전',
  ),
  possibility: cue(
    [
      'if|whether|might|maybe|perhaps|may (?:be|have|move|get)|hop(?:e|es|ing)|wish(?:es)?|dream\\p{L}*',
      '(?:wants?|like|love|plans?|planning|intends?|trying) to(?! be (?:called|addressed))',
      "(?:(?:would|'d) (?:like|love)|wants?) an?|(?:nearly|almost) \\p{L}+(?:ed|ght)|moving .{0,40} next",
      'thinking (?:of|about)|considering|some ?day|one day|(?:will|ll|going to) (?:move|start)',
      'vielleicht|möchte|würde|falls|misschien|peut-être|aimerais|voudrais|quizás?|tal vez|gustaría',
      'talvez|gostaria|forse|vorrei|если|может быть|хочу|мечтаю',
    ],
    '如果|也许|可能|打算|希望|想(?:去|搬|要|当|住|养)|考虑|たい|かもしれ|싶',
  ),
  supposition: cue(
    [
      "what if|(?<!i )(?:suppose|imagine)|supposing|pretend|hypothetically|let'?s say|if only",
      '^\\W*say (?:i|we)',
      'i wish(?! to)|if (?:i|we|my \\p{L}+) (?:were|was|had|\\p{L}+[^e]ed)',
      "angenommen|stell dir vor|ich wünschte|wenn ich .*(?:wäre|hätte|würde)|si j'(?:étais|avais|habitais)",
      'imaginons|supposons|supongamos|imagina|ojalá|si (?:yo )?(?:fuera|tuviera|viviera)|если бы|представь',
    ],
    '假如|假设|假設|要是|假装|もし|만약',
  ),
  addition: cue(
    [
      'also|too(?=\\s*(?:[.,!]|$))|as well|another|in addition|additionally|besides|a (?:second|third)',
      'auch|außerdem|ook|aussi|également|también|además|também|anche|тоже|также|też|또한?',
    ],
    '也|还|還|另外',
  ),
  exchange: cue(
    [
      'instead|switched|swapped|changed (?:\\S+ ){0,2}to|replaced|meant|correction|statt|gewechselt|plutôt|cambié|вместо',
    ],
    '换|換|改',
  ),
  // For the name of an attribute that commonly has several values.
  list: cue(
    [
      'al+[eé]rg\\p{L}*|intoleran\\p{L}*|аллерги\\p{L}*',
      '(?:medi[ck]a\\p{L}*|medicines?|conditions?|diagnos[ie]s|pets?|child(?:ren)?|hobb(?:y|ies))$',
    ],
    '过敏|過敏|アレルギー|알레르기|(?:药物?|病|宠物|爱好)$',
  ),
  speaker: cue(
    ['i|im|ive|me|we|us|ich|wir|mir|mich|ik|je|j|nous|yo|eu|io|я|мы|меня'],
    '我们?(?![的们妈爸姐妹哥弟儿女老朋同])|私(?!の)',
  ),
  someoneElse: cue(
    [
      'he|she|his|her|(?:grand)?(?:mother|father|son|daughter|parents?)|mum|mom|dad|sister|brother',
      'wife|husband|partner|(?:boy|girl)?friend|colleague|boss|neighbou?r|cousin|aunt|uncle|kids?|child',
      'spouse|sibling|nephew|niece|family|relatives?|children|pet|dog|cat',
      'schwester|bruder|mutter|vater|frau|sohn|tochter|freund(?:in)?|sœur|soeur|frère|mère|père|femme',
      'mari|fils|fille|herman[oa]|madre|padre|espos[oa]|hij[oa]|amig[oa]|сестра|брат|мама|жена|муж',
    ],
    '她|(?<!其|吉)他|妈|爸|姐|妹|哥|弟|儿子|女儿|老婆|老公|妻|丈夫|朋友|同事',
  ),
  // "Delete" alone is more often about a file than about memory.
  forgetting: cue(
    [
      "(?<!(?:i|we|always|often) )forget|stop remembering|(?:not|don't) (?:want you to )?(?:remember|store)",
      '(?:erase|delete|remove|wipe|purge|clear) (?:(?:all |all of )?my|(?:what|everything) (?:you|i)|.{0,60}memory)',
      'vergiss|vergessen sie|vergeet|oublie[zr]?|olvida\\p{L}*|esque[cç][ae]|dimentica|забудь(?:те)?',
      '(?:lösch|efface|supprime|borra|elimina|apag|cancella|удали)\\p{L}* (?:\\p{L}+ )?(?:mein\\p{L}*|m[aei]s?|mon|мо\\p{L}+)',
    ],
    '(?<!我)忘[记記]|忘掉|(?:删除|刪除|删掉|清除).{0,10}(?:我|记忆)|我的.{0,12}删|忘れて|잊어',
  ),
};

export type Cue = keyof typeof CUES;

/** They hold a cue's word, and mean none. */
const IDIOMS = cue(
  [
    "(?:don'?t|do not|never) forget|not only|^\\s*no(?=$|[,.!]| (?:i|my|it|we)\\b)|vergiss nicht|n'oublie pas",
  ],
  '(?:别|不要)忘[了记]?|不过|不错|不对',
);

export function countCues(text: string, kind: Cue): number {
  return normalise(text).replace(IDIOMS, ' ').match(CUES[kind])?.length ?? 0;
}

export function hasCue(text: string, ...kinds: Cue[]): boolean {
  return kinds.some((kind) => countCues(text, kind) > 0);
}

/** The cues by which a sentence may hold a value and not assert it. */
export const QUALIFIERS: Cue[] = ['denial', 'past', 'possibility', 'supposition'];

/** The parts of a text around its qualifiers. */
export function besideQualifiers(text: string): string[] {
  if (!hasCue(text, ...QUALIFIERS)) return [text];
  return QUALIFIERS.reduce(
    (parts, kind) => parts.flatMap((part) => part.split(CUES[kind])),
    [normalise(text)],
  );
}
