import { isUtf8 } from 'node:buffer';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { type Problems, quote } from './problems.js';
import { Row } from './row.js';

const MAX_LINE_CHARS = 4_000_000;
const MAX_EXCERPT_CHARS = 40;
const LINE_END = /\r\n?|\n/;
const LONG_NUMBER_FIELD = /"\s*:\s*[-\d][\d.eE]/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Whole files of another kind, known by their first line. */
const OTHER_FORMATS = [
  {
    start: /^\[\s*(?:[{\]]|$)/,
    advice: "this is a JSON array. Convert it with `jq -c '.[]'`",
  },
  { start: /^\{$/, advice: 'this JSON is spread over several lines. Convert it with `jq -c .`' },
  { start: /^(?!.*[{:])(?=.*task.?id).*[,;\t]/i, advice: 'this is a CSV or TSV table. Convert it' },
];

/** Gives the file's objects, and notes each line that holds none. */
export async function readJsonl(
  path: string,
  bytes: Buffer,
  problems: Problems,
): Promise<Iterable<Row>> {
  const { decodeBuffer } = await import('encoding-sniffer');
  // Only a byte-order mark overrides this label; a <meta> tag in a question does not.
  const text = decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' });
  const lines = text.split(LINE_END).map((line) => line.trim());

  refuseOtherFormats(path, lines);
  const garbled = isUtf8(bytes) ? -1 : lines.findIndex((line) => line.includes('\uFFFD'));
  if (garbled >= 0) {
    throw new InputError(`${path}:${garbled + 1}: this is not UTF-8 text. Save it as UTF-8.`);
  }
  return parseLines(path, lines, problems);
}

function refuseOtherFormats(path: string, lines: string[]): void {
  const index = lines.findIndex((line) => line !== '');
  const first = lines[index] ?? '';
  const format = OTHER_FORMATS.find(({ start }) => start.test(first));
  if (format) {
    const where = `${path}:${index + 1}`;
    throw new InputError(`${where}: ${format.advice} to JSON Lines, one object a line.`);
  }
}

function* parseLines(path: string, lines: string[], problems: Problems): Iterable<Row> {
  for (const [index, line] of lines.entries()) {
    if (line === '') continue;
    const where = `${path}:${index + 1}`;
    const record = problems.attempt(where, () => parseObject(line));
    if (record) yield new Row(where, record);
  }
}

function parseObject(line: string): object {
  if (line.length > MAX_LINE_CHARS) {
    throw new InputError(`the line is over the limit of ${MAX_LINE_CHARS} characters.`);
  }
  if (!line.startsWith('{')) {
    throw new InputError(`expected a JSON object, but found ${quote(line, MAX_EXCERPT_CHARS)}.`);
  }
  try {
    const record = JSON.parse(line) as object;
    // A single digit loses nothing as a number, so most lines are parsed only once.
    return LONG_NUMBER_FIELD.test(line) ? (JSON.parse(quoteNumbers(line)) as object) : record;
  } catch (error) {
    throw new InputError(`the line is not valid JSON: ${quote(messageOf(error))}.`);
  }
}

/** Keeps the digits of `1.50` or a 20-digit id. Node 20's JSON.parse cannot give them. */
function quoteNumbers(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`));
}
