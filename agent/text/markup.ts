import { escapeInJson } from './plain.js';

/** HTML that is safe to put in a page as it is. */
export class Markup {
  constructor(readonly source: string) {}
}

/** Null and false leave nothing, so that a part can be conditional. */
type Part = Markup | string | number | null | false | Part[];

/** These are invisible, or reorder the text around them. */
const DECEPTIVE = /[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

function escape(text: string): string {
  return text
    .replace(DECEPTIVE, escapeInJson)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function sourceOf(part: Part | undefined): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  if (part === null || part === undefined || part === false) return '';
  return escape(String(part));
}

const unindented = new WeakMap<TemplateStringsArray, string[]>();

/** A template's indentation would otherwise be repeated for every step of every task. */
function piecesOf(template: TemplateStringsArray): string[] {
  let pieces = unindented.get(template);
  if (!pieces) {
    pieces = template.map((piece) => piece.replace(/\n\s+/g, '\n'));
    unindented.set(template, pieces);
  }
  return pieces;
}

/** A template whose values, unless they are Markup, stay text between tags and in quotes. */
export function html(template: TemplateStringsArray, ...parts: Part[]): Markup {
  let source = '';
  for (const [index, piece] of piecesOf(template).entries()) {
    source += piece + sourceOf(parts[index]);
  }
  return new Markup(source);
}
