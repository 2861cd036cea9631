import type { AgentSkill } from '../../../protocol/skills.js';
import type { SkillRun } from '../run.js';

export function describeMatches(query: string, searcher: AgentSkill, run: SkillRun): string {
  const others = run.catalogue.skills.filter(({ name }) => name !== searcher.name);
  return others
    .filter(({ name, description }) => `${name} ${description}`.includes(query))
    .map(({ name, description }) => `${name}: ${description}`)
    .join('\n');
}
