/** The few forms of sentence that the scripted model reads, in English and Chinese. */
export interface Statement {
  entity: string;
  attribute: string;
  value: string;
}

/** "The badge of the lead of Kestrel" is Kestrel, then lead, then badge. */
export interface Path {
  entity: string;
  attributes: string[];
}

const MAX_SENTENCE_CHARS = 300;

function sentencesOf(text: string): string[] {
  return text
    .split(/(?<=[.?!])\s|(?<=[。？！\n])/)
    .map((sentence) => sentence.trim().replace(/[.?!。？！]$/, ''))
    .filter((sentence) => sentence.length <= MAX_SENTENCE_CHARS);
}

function pathOf(phrase: string): Path | undefined {
  const mine = /^(?:my |我的)(.+)$/i.exec(phrase)?.[1];
  if (mine) return { entity: 'user', attributes: [mine] };
  const [entity, ...attributes] = /^the /i.test(phrase)
    ? phrase
        .slice('the '.length)
        .split(/ of (?:the )?/)
        .reverse()
    : phrase.split('的');
  return entity && attributes.length > 0 ? { entity, attributes } : undefined;
}

function pathsIn(text: string, pattern: RegExp): Path[] {
  return sentencesOf(text).flatMap((sentence) => {
    const [, english, chinese] = pattern.exec(sentence) ?? [];
    return pathOf(english ?? chinese ?? '') ?? [];
  });
}

const QUESTION = /^(?:what|who) is (.+)$|^(.+)是(?:什么|多少|谁|哪里)$/i;

export const questionsIn = (text: string): Path[] => pathsIn(text, QUESTION);

export const forgettingsIn = (text: string): Path[] =>
  pathsIn(text, /^please forget (.+)$|^请忘记(.+)$/i);

export function statementsIn(text: string): (Statement & { text: string })[] {
  return sentencesOf(text).flatMap((sentence) => {
    const [, phrase = '', value] = /^(.+?)(?: is now | is |现在是|是)(.+)$/.exec(sentence) ?? [];
    const { entity, attributes: [attribute] = [] } = pathOf(phrase) ?? {};
    if (!entity || !attribute || !value || QUESTION.test(sentence)) return [];
    return [{ entity, attribute, value, text: sentence }];
  });
}

export function isAbout(held: Partial<Statement>, entity: string, attribute?: string): boolean {
  return held.entity === entity && held.attribute === attribute;
}
