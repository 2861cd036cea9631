import { resolve } from 'node:path';
import { RECALL_TOOL } from '../../agent/loop/recall.js';
import { SPAWN_TOOL } from '../../actors/sub-agent/kinds.js';
import { requireChromium } from '../../agent/tools/browser/find.js';
import { BROWSER_TOOL, browserTool } from '../../agent/tools/browser/index.js';
import {
  codeTools,
  findSandbox,
  type CodeSettings,
  type Sandbox,
} from '../../agent/tools/code/index.js';
import { fileTools } from '../../agent/tools/files/index.js';
import { mediaTools } from '../../agent/tools/media/index.js';
import type { MediaSettings, Program } from '../../agent/tools/media/settings.js';
import { referenceTools } from '../../agent/tools/reference/index.js';
import type { ReferenceSettings } from '../../agent/tools/reference/settings.js';
import { todos } from '../../agent/tools/todos.js';
import { Toolbox } from '../../agent/tools/toolbox.js';
import { webTools, type WebSettings } from '../../agent/tools/web/index.js';
import { InputError, messageOf } from '../../protocol/errors.js';
import { loadPlugins, type Plugins } from './plugins.js';
import { MEDIA_TOOLS, resolveMedia } from '../settings/media.js';
import { resolvePython } from '../settings/python.js';
import { resolveReference } from '../settings/reference.js';
import type { UserSettings } from '../settings/settings.js';
import { resolveWeb } from '../settings/web.js';

export const CODE_TOOLS = ['run_python', 'run_shell'];

/** A run has these only if it names them. */
const OPT_IN_TOOLS = ['run_shell'];

/** The built-in tools that a machine may lack. Every machine offers all the others. */
export const OPTIONAL_TOOLS: string[] = [...CODE_TOOLS, ...MEDIA_TOOLS, BROWSER_TOOL];

/** Any thread can make the same tools from it. Its rate limits are in memory that they share. */
export interface ToolSettings {
  web: WebSettings;
  reference: ReferenceSettings;
  media: MediaSettings;
  sandbox?: Sandbox;
  code: CodeSettings;
  chromium?: Program;
  /** Absolute paths. */
  plugins: string[];
}

interface ToolRequest {
  /** Undefined asks for every tool that need not be named. */
  names?: string[];
  plugins?: string[];
  allowUnconfined?: boolean;
  /** Paths that code must not see, besides Lilith's own. */
  hidden?: string[];
  /** From a caller that has called `sandboxFor` already, since that starts processes. */
  sandbox?: ReturnType<typeof sandboxFor>;
}

export interface ChosenTools {
  settings: ToolSettings;
  toolbox: Toolbox;
  /** Those, and the others that the same settings give to a run that names them. */
  available: Toolbox;
  plugins: Plugins;
  /** Why tools that were asked for are not in the toolbox, and how to get them. */
  missing?: string;
}

export function createToolbox(settings: ToolSettings, plugins: Plugins): Toolbox {
  const { web, reference, media, sandbox, chromium } = settings;
  const { allowHosts } = web;
  const builtIn = [
    ...fileTools,
    ...(sandbox ? codeTools(sandbox, settings.code) : []),
    ...webTools(web),
    ...(chromium ? [browserTool({ chromium, allowHosts, visionTiers: media.visionTiers })] : []),
    ...referenceTools(reference),
    ...mediaTools(media, allowHosts),
    todos,
  ];
  const isReplaced = (name: string): boolean => plugins.tools.some((tool) => tool.name === name);
  return new Toolbox([...builtIn.filter(({ name }) => !isReplaced(name)), ...plugins.tools]);
}

export async function chooseTools(user: UserSettings, request: ToolRequest): Promise<ChosenTools> {
  const paths = [...new Set(request.plugins?.map((path) => resolve(path)))];
  const plugins = await loadPlugins(paths);
  const web = resolveWeb(user.environment, user.file.config);
  refuseTakenNames(web, plugins);
  const media = resolveMedia(user);
  const reference = resolveReference(user.environment, user.file.config);
  const { chromium, fix } = chromiumOf(user);
  const code = resolvePython(user.environment, user.file.config);
  const withoutCode = { web, code, reference, media: media.settings, chromium, plugins: paths };

  const offered = createToolbox(withoutCode, plugins).names;
  const known = [...new Set([...offered, ...OPTIONAL_TOOLS])];
  // A plugin's tool needs no naming and no sandbox, whatever it is called.
  const isAbsent = (name: string): boolean => !offered.includes(name);
  const { names = known.filter((name) => !(OPT_IN_TOOLS.includes(name) && isAbsent(name))) } =
    request;
  refuseUnknownTools(names, known);

  const found = names.some((name) => CODE_TOOLS.includes(name) && isAbsent(name))
    ? await (request.sandbox ?? sandboxFor(user, request))
    : {};
  const settings = { ...withoutCode, sandbox: found.sandbox };
  const fixes = Object.entries({ ...media.fixes, [BROWSER_TOOL]: fix });
  const lacking = fixes.filter(([name]) => names.includes(name) && isAbsent(name));
  const notes = [found.missing, ...explainLack(lacking, request)].filter(Boolean);
  const available = createToolbox(settings, plugins);
  return {
    settings,
    plugins,
    available,
    toolbox: available.only(names),
    missing: notes.join('\n') || undefined,
  };
}

/** A mistake in LILITH_CHROMIUM must not stop a run that can do without the browser. */
function chromiumOf({ environment }: UserSettings): { chromium?: Program; fix: string[] } {
  try {
    return { chromium: requireChromium(environment), fix: [] };
  } catch (error) {
    return { fix: [messageOf(error)] };
  }
}

/** In full for tools that were asked for by name, and otherwise in one line. */
function explainLack(lacking: [name: string, fix: string[]][], { names }: ToolRequest): string[] {
  if (names) return lacking.map(([name, fix]) => [`${name} is off.`, ...fix].join(' '));
  if (lacking.length === 0) return [];
  const off = lacking.map(([name]) => name).join(', ');
  return [`Off: ${off}. \`lilith doctor\` says what to install or set.`];
}

export class UnknownTool extends InputError {}

export function refuseUnknownTools(names: string[], known: string[]): void {
  const unknown = names.filter((name) => !known.includes(name));
  if (unknown.length === 0) return;
  if (unknown.includes(SPAWN_TOOL) || unknown.includes(RECALL_TOOL)) {
    throw new InputError(`${unknown.join(', ')} is part of an agent, and works only within a run.`);
  }
  const tools = [...known, SPAWN_TOOL].join(', ');
  throw new UnknownTool(`There is no tool named ${unknown.join(' or ')}. The tools are ${tools}.`);
}

/** A plugin may replace any built-in tool but the file and web tools and run_python. */
function refuseTakenNames(web: WebSettings, plugins: Plugins): void {
  const names = [...[...fileTools, ...webTools(web)].map(({ name }) => name), 'run_python'];
  for (const { name } of plugins.tools) {
    if (names.includes(name)) {
      throw new InputError(`A plugin has the tool ${name}, and that name is taken.`);
    }
    names.push(name);
  }
}

export function sandboxFor(
  { environment, home, file }: UserSettings,
  request: ToolRequest,
): Promise<{ sandbox?: Sandbox; missing?: string }> {
  return findSandbox({
    python: environment.LILITH_PYTHON,
    path: environment.PATH ?? '',
    environment,
    hidden: [...(request.hidden ?? []), home.root, file.path, resolve('.env')],
    allowUnconfined: request.allowUnconfined ?? false,
  });
}
