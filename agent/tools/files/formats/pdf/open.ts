// Sets PDF.js up to parse pages that will never be painted.
import { getDocumentProxy } from 'unpdf';
import { CharacterMaps } from './characters.js';

export type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

/** No picture is decoded. Fonts go to a document that drops them, or each glyph would be outlined. */
const TEXT_ONLY = {
  verbosity: 0,
  maxImageSize: 0,
  useSystemFonts: false,
  disableFontFace: false,
  ownerDocument: { fonts: new Set() } as never,
};
(globalThis as { FontFace?: unknown }).FontFace ??= class {};

// PDF.js's own inflater is quicker on a page's small streams than Node's, which it would prefer.
Reflect.deleteProperty(globalThis, 'DecompressionStream');

// Node 20 lacks it, and PDF.js then ends each page at its first font.
(ArrayBuffer.prototype as { transferToFixedLength?: unknown }).transferToFixedLength ??= function (
  this: ArrayBuffer,
  length: number,
) {
  return this.slice(0, length);
};

export async function withPdf<Result>(
  bytes: Uint8Array,
  use: (pdf: Pdf, maps: CharacterMaps) => Promise<Result>,
): Promise<Result> {
  const maps = new CharacterMaps();
  class BinaryDataFactory {
    fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
      const map = kind === 'cMapUrl' ? maps.get(filename) : undefined;
      return map ? Promise.resolve(map) : Promise.reject(new Error('Not packaged.'));
    }
  }
  const options = { ...TEXT_ONLY, cMapPacked: false, BinaryDataFactory };
  // PDF.js refuses a Buffer, and takes over the memory that it is given.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: unknown) => {
    if ((error as Error).name !== 'PasswordException') throw error;
    throw new Error('It is protected by a password.', { cause: error });
  });
  try {
    return await use(pdf, maps);
  } finally {
    await pdf.destroy();
  }
}
