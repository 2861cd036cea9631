import type { Machine } from '../../assistant-context.js';
import { Connection } from '../../browser/connection.js';
import { requireChromium } from '../../browser/find.js';

const TIME_LIMIT_MS = 100_000;

export async function printPdf(html: string, machine: Machine, stop: AbortSignal): Promise<Buffer> {
  const connection = await Connection.open(requireChromium(machine.environment));
  try {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(TIME_LIMIT_MS)]);
    return Buffer.from(await connection.call('print', html, signal), 'base64');
  } finally {
    connection.close();
  }
}
