import TurndownService from 'turndown';
import { textOf, type Element } from './dom.js';
import { isDataTable, tableToLine, tableToMarkdown } from './table.js';

type Render = (content: string, element: Element) => string;

export function toMarkdown(root: Element): string {
  const turndown = new TurndownService({ headingStyle: 'atx', br: '', hr: '' });
  // A model reads the result, and would copy the backslash of snake\_case into its answer.
  turndown.escape = (text) => text;

  const rules: Record<string, Render> = {
    a: link,
    img: image,
    pre: codeBlock,
    'b,strong': marked('**'),
    'i,em': marked('*'),
    sup: (content) => (/^[-−+]?\d+$/.test(content) ? `^${content}` : content),
    'del,s,strike': marked('~~'),
    'option,button': (content) => ` ${content} `,
    'summary,caption': block,
    // As a list item, a term such as "Advertisement" is not taken for noise.
    dt: (content) => block(content.trim() && `- ${content.trim()}`),
    ...listRules(),
    ...tableRules(),
  };
  for (const [tags, render] of Object.entries(rules)) {
    const names = new Set(tags.toUpperCase().split(','));
    turndown.addRule(tags, {
      filter: (node) => names.has((node as Element).nodeName),
      replacement: (content, node) => render(content, node as Element),
    });
  }
  return turndown.turndown(root).replaceAll('\u00AD', '').replaceAll('\u00A0', ' ').trim();
}

function block(content: string): string {
  return `\n\n${content}\n\n`;
}

/** Markdown's marks cannot span lines. */
function marked(mark: string): Render {
  return (content) => (content.trim() && !content.includes('\n') ? mark + content + mark : content);
}

function link(content: string, element: Element): string {
  const href = element.getAttribute('href');
  if (!href || href === '#' || !content.trim()) return content;
  const linked = `[${content
    .replace(/^\s*#+ /, '')
    .replace(/\s+/g, ' ')
    .trim()}](${href})`;
  return content.includes('\n') ? block(linked) : linked;
}

/** An image without a description is decoration, as far as a reader of text can tell. */
function image(_content: string, element: Element): string {
  const description = element.getAttribute('alt')?.replace(/\s+/g, ' ').trim();
  const source = element.getAttribute('src');
  if (!description) return '';
  return source ? `![${description}](${source})` : description;
}

function codeBlock(content: string, element: Element): string {
  const longestRun = (content.match(/`+/g) ?? []).reduce(
    (max, run) => Math.max(max, run.length),
    2,
  );
  const fence = '`'.repeat(longestRun + 1);
  const code = element.firstElementChild ? content : element.textContent;
  return block(`${fence}\n${code.replace(/^\n+/, '').trimEnd()}\n${fence}`);
}

/** Turndown's own rule counts an item's siblings for each item, which a long list cannot afford. */
function listRules(): Record<string, Render> {
  const lastNumbers = new Map<Element, number>();
  const markerOf = (item: Element): string => {
    const list = item.parentElement;
    if (list?.nodeName !== 'OL') return '- ';
    const step = list.getAttribute('reversed') === null ? 1 : -1;
    const last = lastNumbers.get(list);
    const next = last === undefined ? firstNumber(list, step) : last + step;
    const number = integerAt(item, 'value') ?? next;
    lastNumbers.set(list, number);
    return `${number}. `;
  };
  return {
    li(content, item) {
      const marker = markerOf(item);
      const text = content.trim().replace(/\n+/g, `\n${' '.repeat(marker.length)}`);
      return text ? `\n${marker}${text}\n` : '';
    },
  };
}

function firstNumber(list: Element, step: number): number {
  return integerAt(list, 'start') ?? (step > 0 ? 1 : [...list.children].length);
}

function integerAt(element: Element, attribute: string): number | undefined {
  const value = Number.parseInt(element.getAttribute(attribute) ?? '', 10);
  return Number.isNaN(value) ? undefined : value;
}

/** Turndown renders cells before their table, so the table's rule finds them done. */
function tableRules(): Record<string, Render> {
  const cells = new Map<Element, string>();
  const verdicts = new Map<Element, boolean>();
  const contentOf = (cell: Element): string => cells.get(cell) ?? '';
  const holdsData = (table: Element): boolean => {
    const verdict = verdicts.get(table) ?? isDataTable(table);
    verdicts.set(table, verdict);
    return verdict;
  };
  return {
    'td,th'(content, cell) {
      const lines = content.split('\n').map((line) => line.trim().replace(/^- /, ''));
      const separator = cell.querySelector('li') ? '; ' : ' ';
      cells.set(cell, lines.filter(Boolean).join(separator));
      return block(content);
    },
    table(content, table) {
      if (!holdsData(table)) return block(content);
      const outer = table.parentElement?.closest('table');
      if (outer && holdsData(outer)) return block(tableToLine(table, contentOf));
      const caption = textOf(table.children.find((child) => child.nodeName === 'CAPTION'));
      return block(`${caption}\n\n${tableToMarkdown(table, contentOf)}`.trim());
    },
  };
}
