import { resolve } from 'node:path';
import { codeTools, findSandbox, type Sandbox } from '../actors/tools/code/index.js';
import { fileTools } from '../actors/tools/files/index.js';
import { Toolbox } from '../actors/tools/toolbox.js';
import { webTools, type WebSettings } from '../actors/tools/web/index.js';
import { InputError } from '../protocol/errors.js';
import { loadPlugins, type Plugins } from './plugins.js';
import type { UserSettings } from './settings/settings.js';
import { resolveWeb } from './settings/web.js';

export const CODE_TOOLS = ['run_python'];

/** Plain data, from which any thread can make the same tools. */
export interface ToolSettings {
  web: WebSettings;
  sandbox?: Sandbox;
  /** Absolute paths. */
  plugins: string[];
}

export interface ToolRequest {
  /** Undefined asks for every tool. */
  names?: string[];
  plugins?: string[];
  allowUnconfined?: boolean;
  /** Paths that code must not see, besides Lilith's own. */
  hidden?: string[];
}

export interface ChosenTools {
  settings: ToolSettings;
  toolbox: Toolbox;
  plugins: Plugins;
  /** Why the code tools that were asked for are not in the toolbox, and how to get them. */
  missing?: string;
}

export function createToolbox({ web, sandbox }: ToolSettings, plugins: Plugins): Toolbox {
  return new Toolbox([
    ...fileTools,
    ...(sandbox ? codeTools(sandbox) : []),
    ...webTools(web),
    ...plugins.tools,
  ]);
}

export async function chooseTools(user: UserSettings, request: ToolRequest): Promise<ChosenTools> {
  const paths = [...new Set(request.plugins?.map((path) => resolve(path)))];
  const plugins = await loadPlugins(paths);
  const web = resolveWeb(user.environment, user.file.config);
  const known = knownNames(web, plugins);
  const { names = known } = request;
  refuseUnknownTools(names, known);

  const found = names.some((name) => CODE_TOOLS.includes(name))
    ? await sandboxFor(user, request)
    : {};
  const settings = { web, sandbox: found.sandbox, plugins: paths };
  return {
    settings,
    plugins,
    toolbox: createToolbox(settings, plugins).only(names),
    missing: found.missing,
  };
}

export function refuseUnknownTools(names: string[], known: string[]): void {
  const unknown = names.filter((name) => !known.includes(name));
  if (unknown.length === 0) return;
  throw new InputError(
    `There is no tool named ${unknown.join(' or ')}. The tools are ${known.join(', ')}.`,
  );
}

function knownNames(web: WebSettings, plugins: Plugins): string[] {
  const names = [...[...fileTools, ...webTools(web)].map(({ name }) => name), ...CODE_TOOLS];
  for (const { name } of plugins.tools) {
    if (names.includes(name)) {
      throw new InputError(`A plugin has the tool ${name}, and that name is taken.`);
    }
    names.push(name);
  }
  return names;
}

function sandboxFor(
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
