import { fraction, lowered, raised, term } from '../../text/notation.js';
import { named, type Element, type Node } from './dom.js';

const MATH = /(^|:)math$/;
/** KaTeX, MathJax and MediaWiki draw a formula beside a copy in MathML. */
const TYPESET = /(^| )(katex|MathJax|mwe-math-element)( |$)/;
/** What MathJax 2 draws stands beside a script that holds the source. */
const DRAWN_COPY = /(^| )MathJax(_(Preview|Display|SVG|SVG_Display|CHTML))?( |$)/;
const INVISIBLE_OPERATORS = /[\u2061-\u2063]/g;
const INVISIBLE_PLUS = '\u2064';

/** The text of an element that is a formula: its TeX where the page has that. */
export function formulaOf(element: Element, hasTexScripts: boolean): string | undefined {
  const { name, label } = element;
  if (name === 'script') {
    const isTex = /^math\/(tex|asciimath)/i.test(element.get('type') ?? '');
    return isTex ? `$${element.text}$` : undefined;
  }
  if (name.endsWith('math') && MATH.test(name)) return mathToText(element);
  if (hasTexScripts && DRAWN_COPY.test(label)) return '';
  if (name !== 'mjx-container' && !TYPESET.test(label)) return undefined;

  const math = element.find(named('math'));
  if (math) return mathToText(math);
  const source = element.find((part) => part.has('data-latex'))?.get('data-latex');
  if (source) return `$${source}$`;
  const spoken = element.get('aria-label') ?? element.find(named('img'))?.get('alt');
  return spoken ?? `[Formula, with its layout lost: ${element.text}]`;
}

function mathToText(math: Element): string {
  const isTex = (part: Element): boolean =>
    tagOf(part) === 'annotation' && /tex\b(?!t)/i.test(part.get('encoding') ?? '');
  const tex = math.get('alttext') || math.find(isTex)?.text;
  return tex ? `$${tex}$` : row(math.children).replace(/\s+/g, ' ').trim();
}

function tagOf({ name }: Element): string {
  return name.slice(name.indexOf(':') + 1);
}

/** Parts that are built in two dimensions get room, so that 2 and 1/2 do not read as 21/2. */
function row(nodes: Node[]): string {
  const parts = nodes.filter((node) => typeof node !== 'string' || node.trim());
  let text = '';
  let wasBuilt = false;
  let last = '';
  for (const part of parts) {
    const next = spell(part);
    const isBuilt = typeof part !== 'string' && !/^m(i|n|o|text)$/.test(tagOf(part));
    if ((isBuilt || wasBuilt) && /[\p{L}\d)]$/u.test(last) && /^[\p{L}\d(√]/u.test(next)) {
      text += ' ';
    }
    text += next;
    last = next.slice(-1) || last;
    wasBuilt = isBuilt || next === '';
  }
  return text;
}

function spell(node: Node): string {
  if (typeof node === 'string') {
    return node.trim().replace(INVISIBLE_OPERATORS, '').replace(INVISIBLE_PLUS, ' ');
  }
  const parts = (): string[] => node.elements.map(spell);
  const tag = tagOf(node);
  switch (tag) {
    case 'annotation':
    case 'annotation-xml':
    case 'mphantom':
      return '';
    case 'mspace':
      return ' ';
    case 'mtext':
      return ` ${node.text} `;
    case 'mfrac': {
      const [top = '', bottom = ''] = parts();
      const hasNoBar = Number.parseFloat(node.get('linethickness') ?? '') === 0;
      return hasNoBar ? `${term(top)} choose ${term(bottom)}` : fraction(top, bottom);
    }
    case 'msqrt':
      return `√${term(row(node.children))}`;
    case 'mroot': {
      const [base = '', index = ''] = parts();
      return `${term(base)}^(${fraction('1', index)})`;
    }
    case 'msup':
    case 'mover':
    case 'msub':
    case 'munder':
    case 'msubsup':
    case 'munderover': {
      const [base = '', first = '', second = ''] = parts();
      const isAbove = tag === 'msup' || tag === 'mover';
      const scripts = isAbove ? raised(first) : lowered(first) + raised(second);
      return (/^(\p{L}+|.?)$/u.test(base) ? base : term(base)) + scripts;
    }
    case 'mmultiscripts': {
      const [base = '', ...scripts] = parts();
      const split = node.elements.findIndex((part) => tagOf(part) === 'mprescripts');
      const pairs = (list: string[]): string =>
        list.map((text, index) => (index % 2 ? raised : lowered)(text, base)).join('');
      if (split < 0) return base + pairs(scripts);
      return pairs(scripts.slice(split)) + base + pairs(scripts.slice(0, split - 1));
    }
    case 'mfenced': {
      const inside = parts().join(node.get('separators')?.trim().charAt(0) ?? ',');
      return `${node.get('open') ?? '('}${inside}${node.get('close') ?? ')'}`;
    }
    case 'menclose': {
      const inside = row(node.children);
      return node.get('notation')?.includes('strike') ? `~~${inside}~~` : term(inside);
    }
    case 'mtable':
      return `[${parts().join('; ')}]`;
    case 'mtr':
    case 'mlabeledtr':
      return parts().join(', ');
    case 'mi':
    case 'mn':
    case 'mo':
    case 'mrow':
    case 'mtd':
    case 'mstyle':
    case 'mpadded':
    case 'semantics':
    case 'none':
    case 'mprescripts':
    case 'ci':
    case 'cn':
      return row(node.children);
    case 'apply': {
      const [operator = '', ...operands] = parts();
      return `${operator}(${operands.join(', ')})`;
    }
    default:
      return node.children.length > 0 ? `${tag}(${parts().join(', ') || node.text})` : tag;
  }
}
