import { setTimeout as delay } from 'node:timers/promises';
import { BroadcastChannel, setEnvironmentData } from 'node:worker_threads';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Tracer } from '@opentelemetry/api';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-base';
import { messageOf } from '../../../protocol/errors.js';
import { unheardOn } from '../../../runtime/threads/unheard.js';
import { VERSION } from '../../settings/version.js';
import { SPANS, type EndedSpan, type SpanIds, type TraceSettings } from './tracing.js';

/** Thousands of tasks can end a step at once, and the SDK's queue would drop all but 2,048. */
const DEFAULT_QUEUE_SIZE = 50_000;

/** The exporter would try a collector that is down for ten seconds, after every command. */
const FLUSH_PATIENCE_MS = 2000;

export interface SpanExport {
  flush(): Promise<void>;
}

/** The main thread exports, since a worker may be terminated with spans unsent. */
export async function exportSpans(
  warn: (warning: string) => void,
): Promise<SpanExport | undefined> {
  const exporter = await exporterFor(warn);
  if (!exporter) return undefined;

  let hasWarned = false;
  function lose(cause: string): void {
    if (!hasWarned) warn(`Traces were lost: ${cause}`);
    hasWarned = true;
  }

  let next: SpanIds = { traceId: '', spanId: '' };
  const maxQueueSize = Number(process.env.OTEL_BSP_MAX_QUEUE_SIZE) || DEFAULT_QUEUE_SIZE;
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({
      'service.name': 'lilith',
      'service.version': VERSION,
      'service.instance.id': crypto.randomUUID(),
    }).merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(reporting(exporter, lose), { maxQueueSize })],
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
  });
  const tracer = provider.getTracer('lilith', VERSION);
  const take = (span: unknown): void => record(tracer, (next = span as EndedSpan));

  const channel = new BroadcastChannel(SPANS).unref();
  channel.onmessage = (message) => take((message as { data: unknown }).data);
  const capture = process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '';
  const settings: TraceSettings = { capturesContent: /^(true|span_\w+)$/i.test(capture) };
  setEnvironmentData(SPANS, settings);

  let isWaitedOut = false;
  return {
    async flush() {
      for (const span of unheardOn(channel)) take(span);
      if (isWaitedOut) return;
      // The provider does not wait for a batch that is already on its way.
      const sent = Promise.allSettled([provider.forceFlush(), exporter.forceFlush?.()]);
      isWaitedOut = await outlastsPatience(sent);
      if (isWaitedOut) lose('the collector is down or slow.');
    },
  };
}

async function exporterFor(warn: (warning: string) => void): Promise<SpanExporter | undefined> {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL, OTEL_EXPORTER_OTLP_PROTOCOL } = process.env;
  const protocol = OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || OTEL_EXPORTER_OTLP_PROTOCOL;
  if (!protocol || protocol === 'http/protobuf') {
    return new (
      await import('@opentelemetry/exporter-trace-otlp-proto')
    ).default.OTLPTraceExporter();
  }
  if (protocol === 'http/json') {
    return new (
      await import('@opentelemetry/exporter-trace-otlp-http')
    ).default.OTLPTraceExporter();
  }
  warn(
    `No traces are sent: the OTLP protocol must be http/protobuf or http/json, not ${protocol}.`,
  );
  return undefined;
}

/** A user who sets the exporter's timeout gets the whole of it. */
async function outlastsPatience(sent: Promise<unknown>): Promise<boolean> {
  const { OTEL_EXPORTER_OTLP_TRACES_TIMEOUT, OTEL_EXPORTER_OTLP_TIMEOUT } = process.env;
  const ownMs = Number(OTEL_EXPORTER_OTLP_TRACES_TIMEOUT || OTEL_EXPORTER_OTLP_TIMEOUT);
  const late = delay(ownMs || FLUSH_PATIENCE_MS, true, { ref: false });
  return Promise.race([sent.then(() => false), late]);
}

function reporting(exporter: SpanExporter, lose: (cause: string) => void): SpanExporter {
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error) lose(messageOf(result.error));
        done(result);
      }),
    forceFlush: async () => exporter.forceFlush?.(),
    shutdown: () => exporter.shutdown(),
  };
}

function record(tracer: Tracer, ended: EndedSpan): void {
  const { name, traceId, parentId, attributes, startTime, endTime } = ended;
  // A root that is never ended shows what the sampler says of this trace, on any node alike.
  const { traceFlags } = tracer.startSpan(name, { root: true }).spanContext();
  const parent = parentId
    ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags })
    : ROOT_CONTEXT;
  const kind = attributes['server.address'] ? SpanKind.CLIENT : SpanKind.INTERNAL;
  const span = tracer.startSpan(name, { kind, attributes, startTime }, parent);
  if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end(endTime);
}
