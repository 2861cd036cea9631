import { deflateSync } from 'node:zlib';
import { utils, write } from '@e965/xlsx';
import { Prose, repeat } from './prose.js';

const PDF_PAGES = 10;
const LINES_A_PAGE = 40;
const WORKBOOK_ROWS = 200;

/** Each word is placed by itself, as a typesetter does. */
function pageContent(lines: string[]): string {
  const shown = lines.map((line) => `[(${line.replaceAll(' ', ') -280 (')})] TJ T*`);
  const content = deflateSync(`BT /F1 11 Tf 16 TL 72 720 Td\n${shown.join('\n')}\nET`);
  const stream = `stream\n${content.toString('latin1')}\nendstream`;
  return `<< /Length ${content.length} /Filter /FlateDecode >>\n${stream}`;
}

/** Its last page ends with `proof`. */
export function pdfOf(seed: number, proof: string): Buffer {
  const prose = new Prose(seed);
  const firstPage = 4;
  const kids = repeat(PDF_PAGES, (page) => `${firstPage + 2 * page} 0 R`, ' ');
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${PDF_PAGES} /Kids [${kids}] /MediaBox [0 0 612 792] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>',
  ];
  for (let page = 1; page <= PDF_PAGES; page++) {
    const lines = Array.from({ length: LINES_A_PAGE }, () => prose.words(11));
    const parts = `/Resources << /Font << /F1 3 0 R >> >> /Contents ${objects.length + 2} 0 R`;
    objects.push(`<< /Type /Page /Parent 2 0 R ${parts} >>`);
    objects.push(pageContent(page === PDF_PAGES ? [...lines, proof] : lines));
  }

  let file = '%PDF-1.4\n';
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [place, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${place + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>`;
  return Buffer.from(`${file}${index}${trailer}\nstartxref\n${file.length}\n%%EOF\n`, 'latin1');
}

/** Its last row holds `proof`. */
export function workbookOf(seed: number, proof: string): Buffer {
  const prose = new Prose(seed);
  const rows = Array.from({ length: WORKBOOK_ROWS }, (_, row) => [
    ...[row + 1, prose.words(2), prose.words(1)],
    ...[1900 + prose.number(120), prose.number(5000), prose.number(99_999) / 100],
  ]);
  const head = ['Entry', 'Place', 'Kind', 'Year', 'Count', 'Cost'];
  const workbook = utils.book_new();
  utils.book_append_sheet(workbook, utils.aoa_to_sheet([head, ...rows, [proof]]), 'Survey');
  return write(workbook, { type: 'buffer', compression: true, bookSST: true }) as Buffer;
}
