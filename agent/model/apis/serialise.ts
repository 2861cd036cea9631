import { isFields, type Fields } from '../json.js';
import { remember } from '../../remember.js';

const COMMA = ','.length;
const [CLOSE_LIST, CLOSE_BODY] = [Buffer.from(']'), Buffer.from('}')];
const serialised = new WeakMap<object, Buffer>();

const afterComma = (item: object): Buffer => Buffer.from(`,${JSON.stringify(item)}`);

function isListOfObjects(value: unknown): value is Fields[] {
  return Array.isArray(value) && value.every(isFields);
}

/**
 * A request's body as bytes. Each request repeats the messages and tools of the one before, so an
 * item of a list is serialised once, for as long as it is the same object.
 */
export function serialise(body: Fields): Buffer {
  const others: Fields = {};
  const parts: Buffer[] = [];
  for (const [name, value] of Object.entries(body)) {
    if (!isListOfObjects(value)) {
      others[name] = value;
      continue;
    }
    const items = value.map((item) => remember(serialised, item, afterComma));
    if (items[0]) items[0] = items[0].subarray(COMMA);
    parts.push(Buffer.from(`,${JSON.stringify(name)}:[`), ...items, CLOSE_LIST);
  }
  // Every body has a model, so a list never comes first.
  return Buffer.concat([Buffer.from(JSON.stringify(others).slice(0, -1)), ...parts, CLOSE_BODY]);
}
