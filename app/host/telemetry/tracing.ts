import type { SpanExport } from './export.js';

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
