import { getEnvironmentData } from 'node:worker_threads';
import type { AroundReply } from '../../../agent/model/client.js';
import type { Actor, LazyActor } from '../../../runtime/actor.js';
import { SPANS, type TraceSettings } from './span.js';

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
