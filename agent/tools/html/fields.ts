import { named, type Element } from './dom.js';

const MAX_OPTIONS = 30;

/** What a form's field shows. Any other element gives undefined. */
export function fieldToText(element: Element): string | undefined {
  switch (element.name) {
    case 'input':
      return inputToText(element);
    case 'textarea':
      return filled(element.text);
    case 'select':
      return selectToText(element);
    case 'progress':
    case 'meter':
      return element.has('value')
        ? `[${element.get('value')} of ${element.get('max') ?? 1}]`
        : undefined;
    default:
      return undefined;
  }
}

export function tickBox(isTicked: boolean): string {
  return isTicked ? '[x]' : '[ ]';
}

function inputToText(input: Element): string {
  const value = input.get('value') ?? '';
  switch (input.get('type')?.toLowerCase()) {
    case 'checkbox':
    case 'radio':
      return tickBox(input.has('checked'));
    case 'hidden':
    case 'password':
    case 'image':
      return '';
    case 'submit':
    case 'reset':
    case 'button':
      return value;
    default:
      return filled(value);
  }
}

function filled(value: string): string {
  return `[${value.trim() || 'empty field'}]`;
}

function selectToText(select: Element): string {
  const options = select.findAll(named('option'));
  const marked = options.filter((option) => option.has('selected'));
  const chosen = new Set(select.has('multiple') ? marked : [marked.at(-1) ?? options[0]]);
  const list = (some: (Element | undefined)[]): string =>
    some.map((option) => option?.text || option?.get('label')).join('; ');

  const others = options.filter((option) => !chosen.has(option));
  const more = others.length > MAX_OPTIONS ? `; and ${others.length - MAX_OPTIONS} more` : '';
  const rest = others.length ? ` (not selected: ${list(others.slice(0, MAX_OPTIONS))}${more})` : '';
  return `[selected: ${list([...chosen]) || 'nothing'}]${rest}`;
}
