import { find, parseXml, type Element } from './xml.js';

const EQUATION = /<m:(oMathPara|oMath)[\s>].*?<\/m:\1>/gs;

/** mammoth drops equations, so each becomes an ordinary run of text first. */
export function spellOutEquations(xml: string): string {
  return xml.replace(EQUATION, (equation) => {
    const text = spell(parseXml(equation)).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;
  });
}

function spell(element: Element): string {
  if (element.name === 't') return element.text;
  const parts = element.children.map(spell);
  const inner = parts.join('');
  const setting = (name: string): string | undefined => {
    const settings = element.children.find((child) => child.name === `${element.name}Pr`);
    return find(settings, name)?.attributes['m:val'];
  };

  switch (element.name) {
    case 'num':
      return `(${inner})/`;
    case 'den':
      return `(${inner})`;
    case 'sup':
      return inner && `^(${inner})`;
    case 'sub':
    case 'lim':
      return inner && `_(${inner})`;
    case 'deg':
      return inner && `${inner}, `;
    case 'rad':
      return `root(${inner})`;
    case 'nary':
      return (setting('chr') ?? '∫') + inner;
    case 'd':
      return (
        (setting('begChr') ?? '(') + parts.filter(Boolean).join(', ') + (setting('endChr') ?? ')')
      );
    case 'mr':
      return `[${parts.join(', ')}]`;
    default:
      return inner;
  }
}
