import type { Activity } from '../../../agent/loop/events.js';
import type { Catalogue } from '../../../protocol/skills.js';
import { loadAgents } from '../agents/load.js';
import { Assistant, type AssistantOptions } from '../assistant/assistant.js';
import { AssistantRegistry } from './registry.js';
import type { RegistryOptions, SkillRegistry, SkillStatistics } from './types.js';

/** Commands need the assistant itself as well. */
export async function openSkills(
  options: RegistryOptions & AssistantOptions,
): Promise<{ registry: SkillRegistry; assistant: Assistant; catalogue: Catalogue }> {
  const { config, folder = process.cwd(), user, warn } = options;
  const { catalogue, user: settings } = await loadAgents({ config, warn });
  const tallies = new Map<string, SkillStatistics>();
  const assistant = await Assistant.open(settings, {
    warn,
    onActivity(activity) {
      count(tallies, activity);
      options.onActivity?.(activity);
    },
  });
  return {
    assistant,
    catalogue,
    registry: new AssistantRegistry({ assistant, catalogue, folder, user, tallies }),
  };
}

function count(tallies: Map<string, SkillStatistics>, activity: Activity): void {
  if (activity.kind !== 'skill-end') return;
  const { calls = 0, failures = 0, seconds = 0 } = tallies.get(activity.skill) ?? {};
  tallies.set(activity.skill, {
    calls: calls + 1,
    failures: failures + (activity.isDone ? 0 : 1),
    seconds: seconds + activity.seconds,
  });
}
