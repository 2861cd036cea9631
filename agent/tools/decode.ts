import { isUtf8 } from 'node:buffer';
import { ToolError } from './tool.js';

const DECLARATION_WINDOW_BYTES = 8192;
const BYTE_ORDER_MARK_BYTES = 3;
const EXAMPLES = 'utf-8, windows-1252, gbk, big5 or shift_jis';

export const UNDECODED = '\uFFFD';
export const UNDECODED_NOTE = `[${UNDECODED} marks bytes that could not be decoded. Pass the right encoding, such as ${EXAMPLES}.]`;

interface EncodingHints {
  /** What the model asked for. */
  encoding?: string | undefined;
  /** What the server said. */
  charset?: string | undefined;
  /** Only HTML and XML declare their own encoding. Elsewhere, `<meta charset>` is just text. */
  isMarkup: boolean;
}

let sniffer: typeof import('encoding-sniffer') | undefined;

export async function decode(bytes: Buffer, hints: EncodingHints): Promise<string> {
  sniffer ??= await import('encoding-sniffer');
  const transportLayerEncodingLabel = await encodingOf(bytes, hints);
  return sniffer.decodeBuffer(bytes, { transportLayerEncodingLabel });
}

/** UTF-8, unless a byte-order mark or one of the hints, in their order, says otherwise. */
export async function encodingOf(
  bytes: Buffer,
  { encoding, charset, isMarkup }: EncodingHints,
): Promise<string> {
  if (encoding) requireKnown(encoding);
  sniffer ??= await import('encoding-sniffer');
  const declared = sniffer.getEncoding(bytes, {
    transportLayerEncodingLabel: encoding || charset,
    defaultEncoding: 'utf-8',
    maxBytes: isMarkup ? DECLARATION_WINDOW_BYTES : BYTE_ORDER_MARK_BYTES,
  });
  // Servers and templates often claim Latin-1 for UTF-8. Real Latin-1 with accents is not valid UTF-8.
  return !encoding && declared === 'windows-1252' && isUtf8(bytes) ? 'utf-8' : declared;
}

export function requireKnown(encoding: string): void {
  try {
    new TextDecoder(encoding);
  } catch {
    throw new ToolError(`Unknown encoding "${encoding}". Use a name such as ${EXAMPLES}.`);
  }
}
