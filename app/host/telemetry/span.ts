import type { Attributes } from '@opentelemetry/api';

/** Names both the channel on which threads send spans, and the setting that tells them to. */
export const SPANS = 'lilith-spans';

export interface TraceSettings {
  capturesContent: boolean;
}

export interface SpanIds {
  traceId: string;
  spanId: string;
}

/** A span that has ended, on its way from a worker thread to the exporter. */
export interface EndedSpan extends SpanIds {
  parentId: string | undefined;
  name: string;
  attributes: Attributes;
  /** Milliseconds since 1970. */
  startTime: number;
  endTime: number;
}
