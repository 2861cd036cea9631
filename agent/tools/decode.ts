import { isUtf8 } from 'node:buffer';
import { ToolError } from './tool.js';

const DECLARATION_WINDOW_BYTES = 8192;
const BYTE_ORDER_MARK_BYTES = 3;
const EXAMPLES = 'utf-8, windows-1252, gbk, big5 or shift_jis';

export const UNDECODED = '\uFFFD';
export const UNDECODED_NOTE = `[${UNDECODED} marks bytes that could not be decoded. Pass the right encoding, such as ${EXAMPLES}.]`;

interface Clues {
  /** What the model asked for. */
  encoding?: string | undefined;
  /** What the server said. */
  charset?: string | undefined;
  /** Only HTML and XML declare their own encoding. Elsewhere, `<meta charset>` is just text. */
  isMarkup: boolean;
}

let sniffer: typeof import('encoding-sniffer') | undefined;

/** UTF-8, unless a byte-order mark or one of the clues, in their order, says otherwise. */
export async function decode(
  bytes: Buffer,
  { encoding, charset, isMarkup }: Clues,
): Promise<string> {
  if (encoding) requireKnown(encoding);
  sniffer ??= await import('encoding-sniffer');
  const options = {
    transportLayerEncodingLabel: encoding || charset,
    defaultEncoding: 'utf-8',
    maxBytes: isMarkup ? DECLARATION_WINDOW_BYTES : BYTE_ORDER_MARK_BYTES,
  };
  // Servers and templates often claim Latin-1 for UTF-8. Real Latin-1 with accents is not valid UTF-8.
  const isMislabelled =
    !encoding && sniffer.getEncoding(bytes, options) === 'windows-1252' && isUtf8(bytes);
  return isMislabelled ? bytes.toString() : sniffer.decodeBuffer(bytes, options);
}

export function requireKnown(encoding: string): void {
  try {
    new TextDecoder(encoding);
  } catch {
    throw new ToolError(`Unknown encoding "${encoding}". Use a name such as ${EXAMPLES}.`);
  }
}
