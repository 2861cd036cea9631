// Office's charts, as the numbers that they were last drawn from.
import { SSF } from '@e965/xlsx';
import { named } from './blocks.js';
import { tableRow } from './format.js';
import { isOn, isTrue, setting } from './office.js';
import { attribute, child, childrenNamed, find, findAll, type Element } from './xml.js';

const formats = SSF as {
  is_date(format: string): boolean;
  format(format: string, value: number, options?: { date1904: boolean }): string;
};

type Points = Map<number, string>;

/** `textOf` gives the lines of a title or label, which is drawn text. */
export function chartLines(root: Element, textOf: (owner: Element) => string[]): string[] {
  const date1904 = isOn(find(root, 'date1904'));
  const titleOf = (owner: Element | undefined): string => {
    const title = child(owner, 'title');
    return (title && textOf(title).join(' ')) || (find(title, 'v')?.text ?? '');
  };
  const plotArea = find(root, 'plotArea')?.children ?? [];
  const axes = plotArea.filter(({ name }) => /Ax$|^axis$/.test(name));
  const axisTitles = axes.map((axis) => {
    const title = titleOf(axis);
    return title && named('Axis', title);
  });
  const labelAxis = axes.find(({ name }) => name === 'dateAx' || name === 'catAx');
  const dateAxisFormat =
    labelAxis?.name === 'dateAx' ? attribute(child(labelAxis, 'numFmt'), 'formatCode') : undefined;
  const labelFormat = ownFormat(labelAxis) ?? dateAxisFormat;

  const classic = findAll(root, 'ser').map((series) => {
    const labels = child(series, 'cat') ?? child(series, 'xVal');
    const values = child(series, 'val') ?? child(series, 'yVal');
    const points = pointsOf(values, date1904, ownFormat(child(series, 'dLbls')));
    for (const [index, size] of pointsOf(child(series, 'bubbleSize'), date1904)) {
      points.set(index, `${points.get(index) ?? ''} (size ${size})`);
    }
    for (const label of findAll(series, 'dLbl')) {
      const index = Number(setting(label, 'idx'));
      const text = textOf(label).join(' ');
      if (text) points.set(index, `${points.get(index) ?? ''} ${named('label', text)}`);
    }
    if (values && points.size === 0) return unsaved(series, values);
    return seriesLine(series, pointsOf(labels, date1904, labelFormat), points);
  });
  // Waterfalls, tree maps and the other charts of Office 2016 keep their data apart.
  const extended = findAll(root, 'series').map((series) => {
    const id = setting(series, 'dataId');
    const data = findAll(root, 'data').find((each) => attribute(each, 'id') === id);
    const labels = pointsOf(child(data, 'strDim'), date1904);
    return seriesLine(series, labels, pointsOf(child(data, 'numDim'), date1904));
  });
  const heading = named('Chart', titleOf(find(root, 'chart')));
  return [heading, ...axisTitles.filter(Boolean), ...classic, ...extended];
}

function ownFormat(owner: Element | undefined): string | undefined {
  const format = child(owner, 'numFmt');
  return isTrue(attribute(format, 'sourceLinked')) ? undefined : attribute(format, 'formatCode');
}

function nameOf(series: Element): string {
  const words = findAll(child(series, 'tx'), 'v').map(({ text }) => text);
  return words.join(' ') || (find(child(series, 'tx'), 'f')?.text ?? 'Series');
}

/** Libraries such as openpyxl save only the range that a series is drawn from. */
function unsaved(series: Element, values: Element): string {
  return tableRow([
    nameOf(series),
    named('Values not saved in the chart', find(values, 'f')?.text),
  ]);
}

function seriesLine(series: Element, labels: Points, values: Points): string {
  const points = [...values].map(([index, value]) => `${labels.get(index) ?? index + 1}: ${value}`);
  return tableRow([nameOf(series), ...points]);
}

/** Categories may have several levels. An outer label holds until the next one. */
function pointsOf(data: Element | undefined, date1904: boolean, ownCode?: string): Points {
  const levels = findAll(data, 'lvl');
  const isText = /^str|^multi/.test(data?.children[0]?.name ?? '') || data?.name === 'strDim';
  const savedCode = find(data, 'formatCode')?.text ?? attribute(levels[0], 'formatCode');
  const sharedCode = ownCode && ownCode !== 'General' ? ownCode : savedCode;
  const [inner = new Map<number, string>(), ...outer] = (
    levels.length > 0 ? levels.map((level) => childrenNamed(level, 'pt')) : [findAll(data, 'pt')]
  ).map((points): Points => {
    const entries = points.map((point) => {
      const value = (child(point, 'v') ?? point).text;
      const code = attribute(point, 'formatCode') ?? sharedCode;
      return [
        Number(attribute(point, 'idx')),
        isText ? value : shown(value, code, date1904),
      ] as const;
    });
    return new Map(entries);
  });
  for (const level of outer) {
    let group: string | undefined;
    for (const [index, label] of inner) {
      group = level.get(index) ?? group;
      if (group) inner.set(index, `${group} ${label}`);
    }
  }
  return inner;
}

/** As in a workbook: dates in ISO form, and a number with its look where that says more. */
export function shown(text: string, code = 'General', date1904 = false): string {
  const value = Number(text);
  if (text.trim() === '' || !Number.isFinite(value)) return text;
  const plain = String(Number(value.toPrecision(15)));
  if (code === 'General') return plain;
  try {
    if (formats.is_date(code) && !/\[[hms]+\]/i.test(code)) {
      const time = Number.isInteger(value) ? '' : ' hh:mm:ss';
      const iso = value < 1 ? 'hh:mm:ss' : `yyyy-mm-dd${time}`;
      return formats.format(iso, value, { date1904 }) || plain;
    }
    const look = formats.format(code, value).trim();
    return Number(look.replaceAll(',', '')) === Number(plain)
      ? plain
      : `${plain} [shown as ${look}]`;
  } catch {
    return `${plain} [format ${code}]`;
  }
}
