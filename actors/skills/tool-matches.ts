import { oneLine } from '../../agent/text/one-line.js';
import { rank, type Described } from '../../agent/tools/finder/rank.js';
import { listedSkills, SERVER_TAG, type AgentSkill, type Skill } from '../../protocol/skills.js';
import type { SkillRun } from './run.js';

const MAX_MATCHES = 8;
const MAX_DESCRIPTION_CHARS = 300;
const MAX_LISTED_SKILLS = 50;

interface Entry extends Described {
  kind: 'tool' | 'skill';
  /** The skill to give the work to. */
  holder: string;
}

/** Says what fits the query, and how the searcher can use each. */
export async function describeMatches(
  query: string,
  searcher: AgentSkill,
  run: SkillRun,
): Promise<string> {
  const skills = skillsFor(searcher, run);
  const matches = rank(await entriesOf(skills, run), query).slice(0, MAX_MATCHES);
  if (matches.length > 0) return matches.map((entry) => describe(entry, searcher)).join('\n');
  const names = skills.slice(0, MAX_LISTED_SKILLS).map(({ name }) => name);
  return `Nothing matches. Try other words. The skills are: ${names.join(', ') || 'none'}.`;
}

/** The searcher's own delegates come first, so that a shared tool is asked of one of them. */
function skillsFor(searcher: AgentSkill, { catalogue }: SkillRun): Skill[] {
  const isDelegate = ({ name }: Skill): boolean =>
    searcher.delegates.some(({ skill }) => skill === name);
  const others = listedSkills(catalogue).filter(
    ({ name }) => name !== searcher.name && name !== catalogue.root,
  );
  return [...others.filter(isDelegate), ...others.filter((skill) => !isDelegate(skill))];
}

async function entriesOf(skills: Skill[], { services }: SkillRun): Promise<Entry[]> {
  const tools = new Map<string, Entry>();
  for (const skill of skills) {
    if (skill.type !== 'agent') continue;
    // Listing a server's tools starts it, and an agent is found by its own description.
    const mcpTools = skill.tags.includes(SERVER_TAG) ? skill.mcpTools : [];
    const held = [
      ...(await services.toolsNamed(skill.tools)),
      ...(await services.mcp.toolsFor(mcpTools, skill.tools)),
    ];
    for (const { name, description } of held) {
      const key = `${name} ${description}`;
      if (!tools.has(key)) tools.set(key, { kind: 'tool', name, description, holder: skill.name });
    }
  }
  const asEntries = skills.map((skill): Entry => ({ ...skill, kind: 'skill', holder: skill.name }));
  return [...tools.values(), ...asEntries];
}

function describe({ kind, name, description, holder }: Entry, searcher: AgentSkill): string {
  const delegate = searcher.delegates.find(({ skill }) => skill === holder);
  const way = delegate?.tool ?? `ToolSearch with skill ${JSON.stringify(holder)} and a task`;
  return `${name} (${kind}; use ${way}): ${oneLine(description, MAX_DESCRIPTION_CHARS)}`;
}
