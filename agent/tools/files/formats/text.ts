import { decode } from '../../decode.js';
import { ToolError } from '../../tool.js';
import { formatSize } from '../sizes.js';
import { extensionOf } from './format.js';

const HEAD_BYTES = 8192;
const MARKUP = /^\.(x?html?|xml|svg|xls)$/;
const MEDIA: [kind: string, tools: string, extensions: RegExp][] = [
  ['an image', 'inspect_image', /^\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif|ico)$/],
  ['audio', 'transcribe_audio', /^\.(mp3|wav|m4a|flac|ogg|opus|aac|wma|aiff?)$/],
  ['a video', 'inspect_image with times, or transcribe_audio', /^\.(mp4|mov|mkv|webm|avi|mpe?g)$/],
];

export async function plainText(bytes: Buffer, name: string, encoding?: string): Promise<string> {
  const extension = extensionOf(name);
  const media = MEDIA.find(([, , extensions]) => extensions.test(extension));
  if (media) {
    const [kind, tools] = media;
    throw new ToolError(
      `${name} is ${kind} (${formatSize(bytes.length)}), not text. Use ${tools}.`,
    );
  }
  const text = await decode(bytes, { encoding, isMarkup: MARKUP.test(extension) });
  if (text.slice(0, HEAD_BYTES).includes('\0')) {
    throw new ToolError(
      `${name} is a binary file (${formatSize(bytes.length)}). Read it with code, ` +
        'or pass encoding "utf-16le" if it is UTF-16 text.',
    );
  }
  return text;
}
