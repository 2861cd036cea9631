/** HTML that is safe to put in a page as it is. */
export class Markup {
  constructor(readonly source: string) {}
}

/** Null and false leave nothing, so that a part can be conditional. */
type Part = Markup | string | number | null | false | Part[];

/** These are invisible, or reorder the text around them. */
const DECEPTIVE = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function spellOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function escape(text: string): string {
  return text
    .replace(DECEPTIVE, spellOut)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function sourceOf(part: Part | undefined): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  if (part === null || part === undefined || part === false) return '';
  return escape(String(part));
}

/** A template whose values stay text, between tags or in quoted attributes, unless they are Markup. */
export function html(template: TemplateStringsArray, ...parts: Part[]): Markup {
  const pieces = template.map((piece, index) => unindent(piece) + sourceOf(parts[index]));
  return new Markup(pieces.join(''));
}

/** The templates' indentation would be a third of a large page. */
function unindent(piece: string): string {
  return piece.replace(/\n\s+/g, '\n');
}
