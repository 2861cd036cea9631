import { partsOf } from '../../protocol/address.js';
import {
  Catalogue,
  skillContract,
  type SkillCall,
  type SkillResult,
} from '../../protocol/skills.js';
import { defineActor, type Actor } from '../../runtime/actor.js';
import { cachedFileReader } from '../../runtime/file-cache.js';
import type { Happening } from './activity.js';
import { runAgent } from './agent.js';
import type { SkillRun, SkillServices } from './run.js';

export const readCatalogue = cachedFileReader((content) => Catalogue.parse(content));

/** Runs one skill on one task, with a context and a journal of its own. */
export function createSkillActor(services: SkillServices): Actor<SkillCall, SkillResult> {
  return defineActor({
    ...skillContract,

    async receive(call, context): Promise<SkillResult> {
      const { scope } = partsOf(context.self);
      const emit = (happening: Happening): void =>
        services.onActivity({ ...happening, scope, skill: call.skill, depth: call.depth ?? 0 });
      const catalogue = await readCatalogue(context.files, call.site.catalogue);

      emit({ kind: 'skill-start', task: call.task });
      const result = await runSkill({ call, catalogue, context, services, emit });
      emit({ kind: 'skill-end', isDone: result.isDone, seconds: result.seconds });
      return result;
    },
  });
}

async function runSkill(run: SkillRun): Promise<SkillResult> {
  const skill = run.catalogue.skills.find(({ name }) => name === run.call.skill);
  if (skill) return runAgent(skill, run);
  const text = `There is no skill named ${run.call.skill}.`;
  return { isDone: false, text, toolCalls: 0, seconds: 0, usage: {} };
}
