import type { LazyActor } from '../../runtime/actor.js';

export function goalActors(): LazyActor[] {
  return [{ role: 'goal-keeper', load: async () => (await import('./actor.js')).goalActor }];
}
