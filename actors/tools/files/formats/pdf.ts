import { getDocumentProxy } from 'unpdf';

export async function pdfToText(bytes: Uint8Array): Promise<string> {
  // PDF.js refuses a Buffer, and takes over the memory that it is given.
  const pdf = await getDocumentProxy(new Uint8Array(bytes));
  const pages: string[] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const { items } = await (await pdf.getPage(number)).getTextContent();
    const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''));
    pages.push(`[Page ${number} of ${pdf.numPages}]\n${text.join('')}`);
  }
  await pdf.destroy();
  return pages.join('\n\n');
}
