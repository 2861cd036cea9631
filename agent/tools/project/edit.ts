import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { AssistantContext } from '../assistant-context.js';
import { requireKnown } from '../decode.js';
import { missing, readBytes, replaceFile } from '../files/disk.js';
import { refuseFolder } from '../files/index.js';
import { optionalText } from '../schemas.js';
import { defineTool, ToolError } from '../tool.js';
import { withFilePath } from './arguments.js';
import { replaceIn } from './replace.js';

const HEAD_BYTES = 8192;
const MARKED_ENCODINGS = { fffe: 'utf-16le', feff: 'utf-16be', efbbbf: 'utf-8' };

/** A file as text from which its bytes can be made again, every one. */
interface Editable {
  text: string;
  /** The model's words, as they would stand in `text`. */
  spell(words: string): string;
  toBytes(text: string): Buffer;
}

/** As for reading, a byte-order mark outranks the encoding that was asked for. */
async function openText(bytes: Buffer, asked?: string): Promise<Editable> {
  if (asked) requireKnown(asked);
  const head = bytes.toString('hex', 0, 3);
  const [, marked] = Object.entries(MARKED_ENCODINGS).find(([mark]) => head.startsWith(mark)) ?? [];
  const named = marked ?? (asked ? new TextDecoder(asked).encoding : undefined);
  if (named && named !== 'utf-8') return inEncoding(bytes, named);

  if (bytes.subarray(0, HEAD_BYTES).includes(0)) {
    throw new ToolError('This is a binary file. If it is UTF-16 text, pass encoding "utf-16le".');
  }
  return isUtf8(bytes) ? inUtf8(bytes) : byteForByte(bytes, named === 'utf-8');
}

function inUtf8(bytes: Buffer): Editable {
  return {
    text: bytes.toString(),
    spell: (words) => words.toWellFormed(),
    toBytes: (text) => Buffer.from(text),
  };
}

/** Bytes that are not UTF-8 stay as they are. ASCII is safe to put among them. */
function byteForByte(bytes: Buffer, isMostlyUtf8: boolean): Editable {
  return {
    text: bytes.toString('latin1'),
    spell(words): string {
      const spelled = Buffer.from(words).toString('latin1');
      if (spelled === words || isMostlyUtf8) return spelled;
      throw new ToolError(
        'This file is not UTF-8. Pass its encoding, such as windows-1252 or gbk.',
      );
    },
    toBytes: (text) => Buffer.from(text, 'latin1'),
  };
}

async function inEncoding(bytes: Buffer, encoding: string): Promise<Editable> {
  const { default: iconv } = await import('iconv-lite');
  const toText = (encoded: Buffer): string => iconv.decode(encoded, encoding, { stripBOM: false });
  const toBytes = (text: string): Buffer => iconv.encode(text, encoding, { addBOM: false });
  const text = toText(bytes);
  if (!toBytes(text).equals(bytes)) {
    throw new ToolError(`This file is not all ${encoding}, so an edit would change other bytes.`);
  }
  return {
    text,
    spell(words): string {
      if (toText(toBytes(words)) === words) return words;
      throw new ToolError(`The edit has characters that ${encoding} cannot hold.`);
    },
    toBytes,
  };
}

export const edit = defineTool({
  name: 'edit_file',
  description: 'Replace an exact string, which must occur once unless replace_all is set.',
  effect: 'write',
  input: withFilePath(
    z.object({
      path: z.string(),
      old_string: z.string().describe('Without the line numbers of read_file'),
      new_string: z.string(),
      replace_all: z.boolean().optional(),
      encoding: optionalText,
    }),
  ),

  needs({ path, old_string, new_string, replace_all }, job) {
    refuseFolder(path, job);
    const change = `${old_string.replace(/^/gm, '- ')}\n${new_string.replace(/^/gm, '+ ')}`;
    return { writes: [path], preview: replace_all ? `Every occurrence:\n${change}` : change };
  },

  async run(input, { resolvePath, signal }: AssistantContext): Promise<string> {
    signal.throwIfAborted();
    const { workspace, path } = resolvePath(input.path);
    const file = workspace.locate(path);
    if (!file.stats) throw await missing(workspace, file.names);
    if (file.inside.length > 0) throw new ToolError(`${file.names.join('/')} is not a folder.`);

    const editable = await openText(await readBytes(workspace, file.names), input.encoding);
    const { text, count, line } = replaceIn(editable.text, {
      from: editable.spell(input.old_string),
      to: editable.spell(input.new_string),
      isEverywhere: input.replace_all ?? false,
    });
    await replaceFile(workspace, file, editable.toBytes(text));
    return count === 1
      ? `Edited ${path} at line ${line}.`
      : `Edited ${path} in ${count} places, from line ${line}.`;
  },
});
