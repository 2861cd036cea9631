import { InputError, messageOf } from '../../../protocol/errors.js';
import { quote } from './problems.js';
import { Row } from './row.js';

const MAGIC = 'PAR1';
// A small file can claim any number of rows.
const MAX_ROWS = 1_000_000;

export function isParquet(bytes: Buffer): boolean {
  return bytes.toString('latin1', 0, MAGIC.length) === MAGIC;
}

export async function readParquet(path: string, bytes: Buffer): Promise<Row[]> {
  const { parquetMetadata, parquetReadObjects } = await import('hyparquet');
  const { compressors } = await import('hyparquet-compressors');
  const file = new Uint8Array(bytes).buffer;

  try {
    const metadata = parquetMetadata(file);
    if (metadata.num_rows > MAX_ROWS) throw new Error(`it has over ${MAX_ROWS} rows`);
    const records = await parquetReadObjects({ file, metadata, compressors });
    return records.map((record, index) => new Row(`${path}:${index + 1}`, record));
  } catch (error) {
    const cause = quote(messageOf(error));
    throw new InputError(`${path} cannot be read as Parquet: ${cause}.`, { cause: error });
  }
}
