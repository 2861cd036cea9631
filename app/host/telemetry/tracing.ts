// OpenTelemetry: worker threads record spans, and the main thread exports them.
import { getEnvironmentData } from 'node:worker_threads';
import type { Attributes } from '@opentelemetry/api';
import type { AroundReply } from '../../../agent/model/client.js';
import type { Actor, LazyActor } from '../../../runtime/actor.js';
import type { SpanExport } from './export.js';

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

let started: Promise<SpanExport | undefined> | undefined;

/**
 * Exports spans from every thread that starts after it, if the standard variables ask for that.
 * It reads no `.env`, so that a folder cannot have prompts sent elsewhere.
 */
export async function startTracing(warn: (warning: string) => void): Promise<void> {
  if (!isAskedFor(process.env)) return;
  await (started ??= import('./export.js').then(({ exportSpans }) => exportSpans(warn)));
}

export async function flushTraces(): Promise<void> {
  await (await started)?.flush();
}

function isAskedFor(variables: NodeJS.ProcessEnv): boolean {
  const exporters = variables.OTEL_TRACES_EXPORTER?.toLowerCase();
  if (variables.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return false;
  if (exporters) return exporters.includes('otlp');
  return !!(variables.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || variables.OTEL_EXPORTER_OTLP_ENDPOINT);
}

interface ThreadTracer {
  watch: (actor: Actor | LazyActor) => Actor | LazyActor;
  aroundReply?: AroundReply;
}

/** With tracing off it changes nothing, and so costs nothing. */
export async function threadTracer(): Promise<ThreadTracer> {
  const settings = getEnvironmentData(SPANS) as TraceSettings | undefined;
  if (!settings) return { watch: (actor) => actor };
  return new (await import('./tracer.js')).Tracer(settings);
}
