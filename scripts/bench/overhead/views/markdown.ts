const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function formatNumber(value: number): string {
  return Number.isFinite(value) ? threeDigits.format(value) : '-';
}

export function formatCount(value: number): string {
  return value.toLocaleString('en');
}

/** A Markdown table whose columns line up. The first row is its head. */
export function table(rows: (string | number)[][]): string {
  const texts = rows.map((row) =>
    row.map((cell) => (typeof cell === 'number' ? formatNumber(cell) : cell)),
  );
  const [head = [], ...body] = texts;
  const widths = head.map((_, column) => Math.max(...texts.map((row) => row[column]?.length ?? 0)));
  const rule = widths.map((width) => '-'.repeat(width));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [head, rule, ...body].map(line).join('\n');
}
