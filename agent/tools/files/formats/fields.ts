// Word's fields, in docx and RTF. Most save a result, but some are drawn from their instruction.
import { fraction, lowered, raised, type Run } from '../../../text/notation.js';
import { inFont } from '../../../text/symbols.js';
import { apart, named, ruby } from './blocks.js';

/** These print nothing, or nothing but the page's number. */
const SILENT = /^(XE|TC|TA|RD|SET|ASK|PRIVATE|ADDIN|ADVANCE|SEQ|IF|PAGE|HYPERLINK|FORMTEXT|)$/;
/** The innermost switch of an EQ field with its arguments, such as `\f(3,8)`. */
const EQ_SWITCH = /\\([a-z])((?:\s*\\[a-z]+\s*-?\d*)*)\s*\(([^()]*)\)/gi;
/** Such as `\* MERGEFORMAT`. */
const GENERAL_SWITCH = /\\\*\s*("[^"]*"|[^\s\\]+)\s*/g;
const MAX_EQ_DEPTH = 20;

export function fieldLink(instruction: string): string | undefined {
  const [, quoted, bare] = /^\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]+))/i.exec(instruction) ?? [];
  const address = quoted ?? bare;
  const anchor = /\\l\s+"([^"]+)"/.exec(instruction)?.[1];
  return address && anchor ? `${address}#${anchor}` : address;
}

/** What to show for a field that has no saved result. */
export function fieldText(instruction: string, before: Run[]): string {
  const [, word = '', rest = ''] = /^\s*(\S*)\s*(.*)/s.exec(instruction.trimEnd()) ?? [];
  const kind = word.toUpperCase();
  switch (kind) {
    case 'SYMBOL': {
      const font = /\\f\s+"([^"]+)"/.exec(rest)?.[1];
      return inFont(String.fromCharCode(parseInt(rest)), font);
    }
    case 'MACROBUTTON':
    case 'GOTOBUTTON':
      return rest.replace(/^\S+\s*/, '');
    case 'EQ':
      return apart(before, equation(rest.replace(GENERAL_SWITCH, '')));
    default:
      return SILENT.test(kind) ? '' : named('Field with no saved value', instruction);
  }
}

/** Finished parts wear other brackets, so that the switch around them becomes the innermost. */
function equation(source: string): string {
  const bracketed = (text: string): string => text.replaceAll('⦅', '(').replaceAll('⦆', ')');
  const finished = (text: string): string => text.replaceAll('(', '⦅').replaceAll(')', '⦆');
  let text = source;
  for (let depth = 0; depth < MAX_EQ_DEPTH; depth++) {
    text = text.replace(EQ_SWITCH, (whole, kind: string, options: string, list: string) => {
      const parts = list.split(/[,;]/).map(bracketed);
      return finished(spell(kind.toLowerCase(), options, parts) ?? whole);
    });
  }
  const result = bracketed(text);
  return result.includes('\\') ? named('Equation', source) : result;
}

function spell(kind: string, options: string, [first = '', second]: string[]): string | undefined {
  if (kind === 'f') return fraction(first, second ?? '');
  if (kind === 'r') return second === undefined ? `√(${first})` : `root(${first}, ${second})`;
  if (kind === 's') return options.includes('do') ? lowered(first) : raised(first);
  // Before 2007, ruby was a raised reading struck over its word.
  const reading = kind === 'o' ? /^\^\(?(.*?)\)?$/.exec(first)?.[1] : undefined;
  return reading === undefined ? undefined : ruby(second ?? '', reading);
}
