// Office's equations (OMML), which Word, PowerPoint, Excel and RTF share, on one line.
import { fraction, lowered, raised, struck, term } from '../../../text/notation.js';
import { inFont } from '../../../text/symbols.js';
import { isOn, setting } from './office.js';
import { attribute, child, childrenNamed, type Element } from './xml.js';

/** These end in an operand, which the next one must not seem to continue. */
const OPEN_ENDED = /^(f|sSup|sSub|sSubSup|limLow|limUpp|func|nary)$/;

export function equationToText(element: Element | undefined): string {
  const parts = (element?.children ?? [])
    .map((part) => ({ name: part.name, text: spell(part) }))
    .filter(({ text }) => text !== '');
  const texts = parts.map(({ name, text }, index) => {
    const before = parts[index - 1];
    if (!before) return text;
    if (name === 'oMath') return `\n${text}`;
    // 5 and 3/4 are not 53/4, and x^2 and 3 are not x^23.
    const isJoined = /[\p{L}\d)]$/u.test(before.text) && /^[\p{L}\d(]/u.test(text);
    const needsSpace = /^(f|func|sPre)$/.test(name) || OPEN_ENDED.test(before.name);
    const joinsDigits = name !== 'r' && /\d$/.test(before.text) && /^\d/.test(text);
    return (isJoined && needsSpace) || joinsDigits ? ` ${text}` : text;
  });
  return texts.join('');
}

function spell(element: Element): string {
  const part = (name: string): string => equationToText(child(element, name));
  const all = (name: string): string[] => childrenNamed(element, name).map(equationToText);
  const settings = child(element, `${element.name}Pr`);
  const scripts = (): string => lowered(part('sub')) + raised(part('sup'));

  switch (element.name) {
    case 't':
      // PowerPoint stores an italic x as the character 𝑥, which no search would find.
      return element.text.replace(/[\u{1D400}-\u{1D7FF}ℎ]/gu, (letter) => letter.normalize('NFKC'));
    case 'sym':
      return inFont(
        String.fromCharCode(parseInt(attribute(element, 'char') ?? '', 16)),
        attribute(element, 'font'),
      );
    case 'del':
      return '';
    case 'f':
      if (setting(settings, 'type') === 'noBar') return `${part('num')} atop ${part('den')}`;
      return fraction(part('num'), part('den'));
    case 'sSup':
    case 'sSub':
    case 'sSubSup':
      return base(part('e')) + scripts();
    case 'sPre':
      return `${scripts()} ${part('e')}`;
    case 'limLow':
      return base(part('e')) + lowered(part('lim'));
    case 'limUpp':
      return base(part('e')) + raised(part('lim'));
    case 'rad': {
      const degree = part('deg');
      return degree ? `root(${degree}, ${part('e')})` : `√(${part('e')})`;
    }
    case 'nary':
      return `${setting(settings, 'chr') ?? '∫'}${scripts()} ${part('e')}`;
    case 'func':
      return `${part('fName')} ${term(part('e'))}`.replace(' (', '(');
    case 'd': {
      const inner = all('e').join(setting(settings, 'sepChr') ?? '|');
      return (setting(settings, 'begChr') ?? '(') + inner + (setting(settings, 'endChr') ?? ')');
    }
    case 'm':
      return childrenNamed(element, 'mr').map(spell).join(', ');
    case 'mr':
      return `[${all('e').join(', ')}]`;
    case 'eqArr':
      return all('e').join('; ');
    case 'acc':
      return term(part('e')) + (setting(settings, 'chr') ?? '\u0302');
    case 'bar':
      return `${setting(settings, 'pos') === 'top' ? 'overline' : 'underline'}(${part('e')})`;
    case 'borderBox':
      return settings?.children.some((flag) => flag.name.startsWith('strike') && isOn(flag))
        ? struck(part('e'))
        : part('e');
    case 'phant':
      return child(settings, 'show') && !isOn(child(settings, 'show')) ? '' : part('e');
    default:
      return element.name.endsWith('Pr') ? '' : equationToText(element);
  }
}

/** A power of a sum or of a fraction needs brackets, and one of `sin` or `(a+b)` does not. */
function base(text: string): string {
  return /^[\p{L}\p{M}\d.]*$|^[([{|].*[)\]}|]$|^.$/u.test(text) ? text : `(${text})`;
}
