// What the package exports. Each name here is a promise to every later release.
export { openRegistry, type RegistryOptions } from './skills/open.js';
export type {
  RegisteredSkill,
  SkillOutcome,
  SkillRegistry,
  SkillRunOptions,
} from './skills/registry.js';
