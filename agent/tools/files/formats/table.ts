/** A row on one line. Line breaks and bars inside a cell are escaped, so the columns stay put. */
export function tableRow(cells: string[]): string {
  return cells.map((cell) => cell.replace(/\r\n?|\n/g, '\\n').replaceAll('|', '\\|')).join(' | ');
}
