// What an OpenDocument file embeds: formulas, charts, other documents and form controls.
import { htmlToMarkdown } from '../../html/page.js';
import { checkbox, named } from './blocks.js';
import { shown } from './chart.js';
import { tableRow } from './format.js';
import type { OfficeFile } from './office.js';
import { attribute, child, childrenNamed, find, findAll, parseXml, type Element } from './xml.js';

/** An object is a folder of the file. A formula gives one line, and a chart several. */
export function objectLines(file: OfficeFile, object: Element): string[] {
  const path = attribute(object, 'href')?.replace(/^\.\/|\/$/g, '');
  const source = file.source(`${path}/content.xml`);
  const root = parseXml(source);
  if (child(root, 'math')) return [htmlToMarkdown(source.replace(/^<\?xml[^>]*>/, ''))];
  const chart = child(find(root, 'body'), 'chart', 'chart');
  return chart
    ? chartLines(chart)
    : [named('Embedded object', '', source ? `${path}/content.xml` : path)];
}

/** A chart keeps a table of its data, with the series' names in the first row. */
function chartLines(chart: Element): string[] {
  const wordsOf = (owner: Element | undefined): string => findAll(owner, 'p').map(textOf).join(' ');
  const titles = [child(chart, 'title'), child(chart, 'subtitle')].map(wordsOf).filter(Boolean);
  const axes = findAll(chart, 'axis').map(wordsOf).filter(Boolean);
  const hasDates = find(chart, 'date-scale') !== undefined;
  const rows = findAll(chart, 'table-row').map((row) =>
    childrenNamed(row, 'table-cell').map((cell, column) => {
      const value = attribute(cell, 'value');
      if (value === undefined) return childrenNamed(cell, 'p').map(textOf).join(' ');
      return value === 'NaN'
        ? ''
        : shown(value, hasDates && column === 0 ? 'yyyy-mm-dd' : undefined);
    }),
  );
  return [
    named('Chart', titles.join('; ')),
    ...axes.map((title) => named('Axis', title)),
    ...rows.map(tableRow),
  ];
}

function textOf({ nodes }: Element): string {
  return nodes.map((node) => (typeof node === 'string' ? node : textOf(node))).join('');
}

export function controlText(control: Element | undefined): string {
  const valueOf = (...names: string[]): string | undefined =>
    names.map((name) => attribute(control, name)).find((value) => value !== undefined);
  const label = valueOf('label') ?? '';
  switch (control?.name) {
    case 'checkbox':
      return `${checkbox(valueOf('current-state', 'state') === 'checked')} ${label}`.trim();
    case 'radio':
      return `${checkbox(valueOf('current-selected', 'selected') === 'true')} ${label}`.trim();
    case 'listbox': {
      const options = childrenNamed(control, 'option');
      const marked = (name: string): Element[] =>
        options.filter((each) => attribute(each, name) === 'true');
      const chosen = [marked('current-selected'), marked('selected')].find(
        ({ length }) => length > 0,
      );
      return (
        chosen?.map((option) => attribute(option, 'label')).join(', ') ?? named('Not filled in')
      );
    }
    default:
      return valueOf('current-value', 'value', 'label') ?? named('Not filled in', valueOf('name'));
  }
}

/** A check box or list that came from a Word form. */
export function fieldmarkText(mark: Element): string {
  const valuesOf = (name: string): (string | undefined)[] =>
    mark.children
      .filter((each) => attribute(each, 'name') === name)
      .map((each) => attribute(each, 'value'));
  if (attribute(mark, 'type')?.endsWith('FORMCHECKBOX')) {
    return checkbox(valuesOf('Checkbox_Checked')[0] === 'true');
  }
  return valuesOf('Dropdown_ListEntry')[Number(valuesOf('Dropdown_Selected')[0] ?? 0)] ?? '';
}
