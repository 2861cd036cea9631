import { join } from 'node:path';
import { loadAgents } from '../../../../dist/app/services/agents/load.js';
import { withFolder } from '../../../support/folder.js';

/** Runs `use` as a command would run in `root/work`, with `root/home`, trust and these variables. */
export async function asUserIn(root, variables, use) {
  const [folder, environment] = [process.cwd(), process.env];
  process.chdir(join(root, 'work'));
  process.env = {
    LILITH_HOME: join(root, 'home'),
    LILITH_TRUST: process.cwd(),
    LILITH_EMBEDDING_MODEL: 'off',
    ...variables,
  };
  try {
    return await use();
  } finally {
    process.chdir(folder);
    process.env = environment;
  }
}

/** What `loadAgents` gives here, with its warnings as one text. */
export async function loadHere(config) {
  const warnings = [];
  const loaded = await loadAgents({ config, warn: (text) => warnings.push(text) });
  const skill = (name) => loaded.catalogue.skills.find((each) => each.name === name);
  return { ...loaded, skill, root: skill(loaded.catalogue.root), said: warnings.join('\n') };
}

/** `files` are under `work/`, which is the current folder, and `home/`. */
export function loadFrom(files, { variables, config } = {}) {
  return withFolder({ 'work/.keep': '', ...files }, (root) =>
    asUserIn(root, variables, () => loadHere(config)),
  );
}

export function loadConfig(yaml, options) {
  return loadFrom({ 'work/agent-config.yml': yaml }, options);
}

/** The loaded skills, as the assistant's rig takes them. */
export function startingAt(name, { catalogue, skill }) {
  return [skill(name), ...catalogue.skills.filter((each) => each.name !== name)];
}
