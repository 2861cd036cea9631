import type { Actor } from '../../runtime/actor.js';
import type { Model } from '../../agent/model/model.js';
import { library } from './library.js';
import { createReflection } from './reflection.js';
import { timer } from './timer.js';

export function heuristicsActors(model: Model): Actor[] {
  return [library, createReflection(model), timer];
}
