import type { Broker } from '../../runtime/nats/broker.js';
import { plain } from '../cli/display/text.js';
import { GAIA } from './subjects.js';

/** `error` may repeat a stranger's words, and is read in terminals. */
export function publishRefusal(broker: Broker, error: string, request: unknown): void {
  broker.signal(GAIA.error, Buffer.from(JSON.stringify({ error: plain(error), request })));
}

export function cancelledBeforeStart(runId: string): string {
  return `Run ${runId} was cancelled before it started.`;
}
