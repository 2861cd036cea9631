// Standing facts bear on requests that share neither words nor meaning with them, as an allergy does
// on a recipe. These cues find the plainly worded ones, and the classifiers find the rest.

export const STANDING_KINDS = ['health', 'diet', 'instruction'] as const;
export type StandingKind = (typeof STANDING_KINDS)[number];

const NOT = String.raw`(?:n'?t|\bnot|\bcannot|\bnever|\bno longer|\bstopped|\bquit|\bgave up|\bgiven up|\bavoids?)`;
const REPLY = String.raw`(?:answer|repl(?:y|ies)|respon[ds]|explanation|emoji|bullet|markdown|jargon|spelling|units\b)`;
const LASTING = String.raw`(?:always|never|prefer|want|like|keep|only|please|stop|don'?t|do not|should|style|language|format)`;

/** The first kind that fits is taken. An entry matches at the start of a word. */
const CUES: Record<StandingKind, string> = {
  diet: String.raw`
    vegan|vegetari|v[ée]g[ée]ta[rl]ien|pesc[ae]tarian|plant-based|kosher|halal|keto|teetotal|sober\b
    |diet\b|dietary|intoleran|unverträglich|c[oe]+lia[ck]|gluten|la[ck]tose|(?:dairy|nut|sugar|meat)-free
    |${NOT} (?:\w+ )?(?:eat|drink|digest)|(?:${NOT}|no) (?:\w+ ){0,2}(?:meat|pork|beef|alcohol|dairy|caffeine|sugar|salt|shellfish|seafood|nuts)\b
    |[吃茹]素|素食|忌口|清真|不能?[吃喝]|戒[酒糖]|ベジタリアン|ヴ?[ィビ]ーガン|채식|вегетариан|веган`,
  health: String.raw`
    al+[eé]rg|anaphyla|epi-?pen|diab[eèé]t|insulin|asthma|inhaler|epilep|seizure|pregnan|breastfeed
    |medica[lmt]|medikament|prescri(?:bed|ption)|diagnos(?:ed|is)|disease|disorder|syndrome|chronic|disabilit|disabled\b
    |wheelchair|pacemaker|dialysis|chemo|cancer|arthritis|migraine|hypertension|dyslexi|adhd|autis|colou?r-?blind
    |\w{3,}(?:itis|a?emia|opathy|lerosis|porosis)\b|lupus|gout\b|crohn|parkinson|alzheimer|dementia|eczema|ptsd|hiv\b|ibs\b|copd
    |transplant|crutches|hearing aid|alcoholic\b|(?:bad|severe|dangerous) reaction|expecting a (?:baby|child)
    |blood (?:pressure|thinner|type|sugar)|(?:heart|health|kidney|liver|skin) (?:condition|problem|issue|failure)
    |(?:am|'m|is) (?:\w+ )?(?:deaf|blind)\b|\d+ ?(?:mg|mcg)\b|pills?\b|antidepress|anticoag|warfarin|aspirin
    |\w+(?:statin|[aio]pril|sartan|olol|formin|xaban|prazole|oxetine|dipine|azepam|cillin)\b
    |过敏|過敏|[尿脏臟性肾胃]病|患有|血压|哮喘|怀孕|[吃服用]药|服用|アレルギー|持病|알레르기|аллерги|диабет|حساسية|एलर्जी`,
  instruction: String.raw`
    from now on|going forward|(?:call|address|refer to) (?:me|the user) as|call me (?!when|if|at|on|back|later|tomorrow)|pronouns
    |${LASTING}[^.!?]{0,40}\b${REPLY}|${REPLY}[^.!?]{0,20}\b${LASTING}|(?:answer|reply|respond|write|speak|talk)(?: to)? me in\b
    |^(?:please )?(?:(?:always|never) (?:use|write|give|show|include|mention|ask|cite)|answer|reply|respond)\b|metric\b|celsius|fahrenheit
    |[请用要].{0,8}(?:回答|回复)|(?:回答|回复).{0,6}(?:简|不要)|叫我|称呼我`,
};

const PATTERNS = STANDING_KINDS.map((kind) => {
  const cues = CUES[kind].replace(/\n\s*/g, '');
  return { kind, pattern: new RegExp(`(?:(?<![a-z])|(?=n'?t )|(?![a-z]))(?:${cues})`, 'i') };
});

/** Takes a text from `normalise`. A question states nothing. */
export function standingKindOf(text: string): StandingKind | undefined {
  const statements = text.split(/(?<=[.!?。])\s*/).filter((sentence) => !sentence.endsWith('?'));
  return PATTERNS.find(({ pattern }) => statements.some((one) => pattern.test(one)))?.kind;
}
