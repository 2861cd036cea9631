import { decodeBuffer } from 'encoding-sniffer';

interface Document {
  bytes: Uint8Array;
  name: string;
  encoding?: string;
}

/** Parses untrusted bytes, so call it through `runIsolated`. */
export async function documentToText({ bytes, name, encoding }: Document): Promise<string> {
  const buffer = Buffer.from(bytes);
  if (/\.pdf$/i.test(name) || buffer.toString('latin1', 0, 5) === '%PDF-') {
    return (await import('./pdf.js')).pdfToText(bytes);
  }
  return decodeBuffer(buffer, { defaultEncoding: 'utf-8', userEncoding: encoding });
}
