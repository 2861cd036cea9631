import type { Machine } from '../../assistant-context.js';
import { explainBrowserError, newContext } from '../../system/browser/chromium.js';

const MARGIN = '20mm';
const TIME_LIMIT_MS = 100_000;

/** Prints a page that can run no script and make no request. */
export async function printPdf(html: string, machine: Machine, stop: AbortSignal): Promise<Buffer> {
  const context = await newContext(machine, { javaScriptEnabled: false, offline: true });
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIME_LIMIT_MS)]);
  const close = (): Promise<void> => context.close().catch(() => undefined);
  const onAbort = (): void => void close();
  signal.addEventListener('abort', onAbort);
  try {
    signal.throwIfAborted();
    const page = await context.newPage();
    await page.setContent(html);
    const margin = { top: MARGIN, right: MARGIN, bottom: MARGIN, left: MARGIN };
    return await page.pdf({ format: 'A4', margin, outline: true, tagged: true });
  } catch (error) {
    stop.throwIfAborted();
    throw explainBrowserError(signal.aborted ? signal.reason : error);
  } finally {
    signal.removeEventListener('abort', onAbort);
    await close();
  }
}
