import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { SHELL } from '../../../actors/skills/names.js';
import { isWithin } from '../../../agent/tools/permissions/paths.js';
import { InputError } from '../../../protocol/errors.js';
import { AgentSkill } from '../../../protocol/skills.js';
import { parseYaml, type YamlValue } from '../../settings/yaml-file.js';
import { readSmallFile, type Declarations, type LoadContext } from './declarations.js';
import { pricesOfModel } from './model-choice.js';
import { aliasesAmong, toolNamed } from './tool-names.js';

const SKILL_FOLDERS = ['.lilith/skills', '.agents/skills', '.claude/skills', 'skills'];
const FILE_NAMES = ['SKILL.md', 'skill.md'];
const MAX_SKILLS_PER_FOLDER = 500;
const MAX_CHARS = 200_000;
const MAX_STEPS = 30;

/** Any skill has these, to read its own files with. */
const READING_TOOLS = ['read_file', 'list_files'];
const USUAL_TOOLS = ['search_content', 'write_file', 'edit_file', SHELL, 'web_search', 'fetch_url'];

const FRONT_MATTER = /^(\s*---[ \t]*\n(?:[^]*?\n)?)---[ \t]*(?:\n|$)/;
/** `Read`, or `Bash(git add:*)`. */
const ALLOWED_TOOL = /([^\s,()]+)(?:\(([^()]*)\))?/g;

/** Other hosts add fields of their own, so unknown ones are let be. */
const FrontMatter = z.object({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{N} _.:-]{0,63}$/u, 'must be up to 64 letters, digits and hyphens')
    .optional(),
  description: z.string('is required').trim().min(1).max(4096),
  'allowed-tools': z.union([z.string(), z.array(z.string())]).optional(),
});

/** Registers each `SKILL.md` folder. The current folder's come before the home's. */
export async function addSkillFolders(
  declarations: Declarations,
  context: LoadContext,
): Promise<void> {
  const folder = await realpath('.');
  const { home, isHomeTrusted } = context.user;
  const places = [...SKILL_FOLDERS.map((place) => join(folder, place)), join(home.root, 'skills')];
  const found = new Set<string>();
  for (const place of new Set(places)) {
    const isInHome = place === places.at(-1);
    const top = isInHome ? await realpath(home.root).catch(() => home.root) : folder;
    for (const path of await skillFilesIn(place, context)) {
      const real = await realpath(path).catch(() => undefined);
      if (!real || found.has(real)) continue;
      const ownFolder = await realpath(dirname(path));
      if (!(isInHome && isHomeTrusted) && !(isWithin(top, real) && isWithin(top, ownFolder))) {
        const text = `a link out of the folder, to ${real}`;
        context.needTrust({ file: relative(folder, path), text, value: [real, ownFolder] });
      }
      found.add(real);
      declarations.sources.add(ownFolder).add(real);
      await addSkill({ path, ownFolder }, declarations, context);
    }
  }
}

async function skillFilesIn(place: string, context: LoadContext): Promise<string[]> {
  const names = (await readdir(place).catch(() => [])).sort();
  if (names.length > MAX_SKILLS_PER_FOLDER) {
    context.warn(`${place}: only its first ${MAX_SKILLS_PER_FOLDER} folders are read.`);
  }
  return names
    .slice(0, MAX_SKILLS_PER_FOLDER)
    .flatMap((name) => FILE_NAMES.map((file) => join(place, name, file)));
}

async function addSkill(
  { path, ownFolder }: { path: string; ownFolder: string },
  declarations: Declarations,
  context: LoadContext,
): Promise<void> {
  try {
    const { yaml, body } = await readSkillFile(path);
    const header = yaml.parse(FrontMatter, 'docs/agents.md describes SKILL.md.');
    const { name = basename(dirname(path)), description } = header;
    if (declarations.get(name)) yaml.at('name').fail(`another skill is already named ${name}.`);
    const where = `This skill's own files are in ${JSON.stringify(ownFolder)}.`;
    const skill = AgentSkill.parse({
      type: 'agent',
      name,
      description,
      instructions: `${body || description}\n\n${where} Read them by their full paths.`,
      ...toolsOf(header['allowed-tools'], yaml.at('allowed-tools'), context),
      maxToolCalls: MAX_STEPS,
      knowsSite: true,
      ownFolder,
    });
    declarations.add({ skill, yaml, prices: pricesOfModel(context) });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    context.warn(`A skill is left out. ${error.message}`);
  }
}

async function readSkillFile(path: string): Promise<{ yaml: YamlValue; body: string }> {
  const text = (await readSmallFile(path)) ?? '';
  if (text.length > MAX_CHARS) throw new InputError(`${path} is over ${MAX_CHARS} characters.`);
  const [whole, header] = FRONT_MATTER.exec(text) ?? [];
  if (!whole || !header) {
    throw new InputError(
      `${path}:1: it must begin with a name and a description between --- lines.`,
    );
  }
  return { yaml: await parseYaml(quoted(header), path), body: text.slice(whole.length).trim() };
}

/** These often hold colons or brackets and no quotes, which other hosts accept and YAML does not. */
function quoted(header: string): string {
  return header.replace(
    /^(description|argument-hint):[ \t]+([^\s"'|>].*)$(?!\n+[ \t])/gm,
    (_, key: string, text: string) => `${key}: ${JSON.stringify(text)}`,
  );
}

/** The list narrows what the skill holds. It approves nothing. */
function toolsOf(
  allowed: string | string[] | undefined,
  yaml: YamlValue,
  context: LoadContext,
): Pick<AgentSkill, 'tools' | 'commands' | 'aliases'> {
  if (allowed === undefined) return { tools: [...READING_TOOLS, ...USUAL_TOOLS] };
  const tools = new Set(READING_TOOLS);
  const names: string[] = [];
  const commands: string[] = [];
  for (const [entry, name = '', only = '*'] of [allowed].flat().join(' ').matchAll(ALLOWED_TOOL)) {
    const tool = toolNamed(name);
    if (!tool || (tool !== SHELL && !/^\*+$/.test(only))) {
      context.warn(`${yaml.place}: ${entry} is not supported, so the skill goes without it.`);
      continue;
    }
    tools.add(tool);
    names.push(name);
    if (tool === SHELL) commands.push(...only.split(',').flatMap(patternsOf));
  }
  const isNarrowed = commands.length > 0 && !commands.includes('*');
  return {
    tools: [...tools],
    commands: isNarrowed ? commands : undefined,
    aliases: aliasesAmong(names),
  };
}

/** `git:*` and `git *` stand for the command with any arguments, or with none. */
function patternsOf(written: string): string[] {
  const pattern = written.trim();
  const command = pattern.replace(/[: ]\*$/, '');
  return command === pattern ? [pattern] : [command, `${command} *`];
}
