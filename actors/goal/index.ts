import type { LazyActor } from '../../runtime/actor.js';

export function goalActors(): LazyActor[] {
  return [{ role: 'goal', load: async () => (await import('./actor.js')).goalActor }];
}
