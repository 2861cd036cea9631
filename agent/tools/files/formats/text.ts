import { decode, encodingOf } from '../../decode.js';
import { ToolError } from '../../tool.js';
import { formatSize } from '../sizes.js';
import { extensionOf } from './format.js';

const HEAD_CHARS = 8192;
const MARKUP = /^\.(x?html?|xml|svg|xls)$/;
const MEDIA: [kind: string, tools: string, extensions: RegExp][] = [
  ['an image', 'inspect_image', /^\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif|ico)$/],
  ['audio', 'transcribe_audio', /^\.(mp3|wav|m4a|flac|ogg|opus|aac|wma|aiff?)$/],
  ['a video', 'inspect_image with times, or transcribe_audio', /^\.(mp4|mov|mkv|webm|avi|mpe?g)$/],
];
const NOT_TEXT = /\0+|(?![\t-\r])\p{Cc}|\uFFFD/gu;
/** Exports and logs may have a stray NUL, or some padding. */
const MAX_NOT_TEXT_SHARE = 0.05;

interface TextFile {
  name: string;
  size: number;
  encoding?: string | undefined;
}

export async function plainText(bytes: Buffer, name: string, encoding?: string): Promise<string> {
  const file = { name, size: bytes.length };
  refuseMedia(file);
  const text = await decode(bytes, { encoding, isMarkup: MARKUP.test(extensionOf(name)) });
  refuseBinary(file, text);
  return withVisibleNuls(text);
}

/** The same text in pieces, with every line ending in `\n` alone. */
export async function* plainTextPieces(
  chunks: AsyncIterable<Buffer>,
  file: TextFile,
): AsyncGenerator<string> {
  refuseMedia(file);
  const clues = { encoding: file.encoding, isMarkup: MARKUP.test(extensionOf(file.name)) };
  const { default: iconv } = await import('iconv-lite');
  let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  let held = '';
  const tidy = (text: string): string => withVisibleNuls(text).replace(/\r\n?/g, '\n');
  for await (const chunk of chunks) {
    const isFirst = !decoder;
    decoder ??= iconv.getDecoder(await encodingOf(chunk, clues));
    const text = held + decoder.write(chunk);
    if (isFirst) refuseBinary(file, text);
    // The next chunk may hold the other half of a line break or of a character.
    held = /[\r\ud800-\udbff]/.exec(text.slice(-1))?.[0] ?? '';
    yield tidy(text.slice(0, text.length - held.length));
  }
  yield tidy(held + (decoder?.end() ?? ''));
}

function refuseMedia({ name, size }: TextFile): void {
  const media = MEDIA.find(([, , extensions]) => extensions.test(extensionOf(name)));
  if (!media) return;
  const [kind, tools] = media;
  throw new ToolError(`${name} is ${kind} (${formatSize(size)}), not text. Use ${tools}.`);
}

function refuseBinary({ name, size }: TextFile, text: string): void {
  const head = text.slice(0, HEAD_CHARS);
  if (!head.includes('\0')) return;
  const length = head.replaceAll('\0', '').length;
  const faults = head.match(NOT_TEXT)?.length ?? 0;
  if (length > 1 && faults <= Math.max(1, length * MAX_NOT_TEXT_SHARE)) return;
  throw new ToolError(
    `${name} is a binary file (${formatSize(size)}). Read it with code, ` +
      'or pass encoding "utf-16le" if it is UTF-16 text.',
  );
}

/** Unseen, one would join the digits on either side of it. */
function withVisibleNuls(text: string): string {
  return text.replaceAll('\0', '␀');
}
