import { ToolError } from '../../tool.js';
import { formatSize } from '../sizes.js';
import { extensionOf } from './format.js';

const HEAD_BYTES = 8192;
const BYTE_ORDER_MARK_BYTES = 3;
/** Only these declare their own encoding. In other files, `<meta charset>` is just text. */
const MARKUP = /^\.(x?html?|xml|svg|xls)$/;
const MEDIA: [kind: string, extensions: RegExp][] = [
  ['an image', /^\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif|ico)$/],
  ['audio', /^\.(mp3|wav|m4a|flac|ogg|opus|aac|wma|aiff?)$/],
  ['a video', /^\.(mp4|mov|mkv|webm|avi|mpe?g)$/],
];

let sniffer: typeof import('encoding-sniffer') | undefined;

export async function plainText(bytes: Buffer, name: string, encoding?: string): Promise<string> {
  const extension = extensionOf(name);
  const media = MEDIA.find(([, extensions]) => extensions.test(extension));
  if (media) {
    throw new ToolError(`${name} is ${media[0]} (${formatSize(bytes.length)}), not text.`);
  }
  if (encoding) requireKnown(encoding);

  sniffer ??= await import('encoding-sniffer');
  const text = sniffer.decodeBuffer(bytes, {
    defaultEncoding: 'utf-8',
    userEncoding: encoding,
    maxBytes: MARKUP.test(extension) ? HEAD_BYTES : BYTE_ORDER_MARK_BYTES,
  });
  if (text.slice(0, HEAD_BYTES).includes('\0')) {
    throw new ToolError(
      `${name} is a binary file (${formatSize(bytes.length)}). Read it with code, ` +
        'or pass encoding "utf-16le" if it is UTF-16 text.',
    );
  }
  return text;
}

function requireKnown(encoding: string): void {
  try {
    new TextDecoder(encoding);
  } catch {
    throw new ToolError(
      `Unknown encoding "${encoding}". Use a name such as utf-8, windows-1252, gbk or shift_jis.`,
    );
  }
}
