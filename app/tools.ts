import { resolve } from 'node:path';
import { codeTools, findSandbox, type Sandbox } from '../actors/tools/code/index.js';
import { fileTools } from '../actors/tools/files/index.js';
import { Toolbox } from '../actors/tools/toolbox.js';
import { webTools, type WebSettings } from '../actors/tools/web/index.js';
import { InputError } from '../protocol/errors.js';
import type { UserSettings } from './settings/settings.js';
import { resolveWeb } from './settings/web.js';

const CODE_TOOLS = ['run_python'];

/** Plain data, from which any thread can make the same tools. */
export interface ToolSettings {
  web: WebSettings;
  sandbox?: Sandbox;
}

export interface ToolRequest {
  /** Undefined asks for every tool. */
  names?: string[];
  allowUnconfined: boolean;
  /** Paths that code must not see, besides Lilith's own. */
  hidden?: string[];
}

export interface ChosenTools {
  settings: ToolSettings;
  toolbox: Toolbox;
  /** Why the code tools that were asked for are not in the toolbox, and how to get them. */
  missing?: string;
}

export function createToolbox({ web, sandbox }: ToolSettings): Toolbox {
  return new Toolbox([...fileTools, ...(sandbox ? codeTools(sandbox) : []), ...webTools(web)]);
}

export async function chooseTools(user: UserSettings, request: ToolRequest): Promise<ChosenTools> {
  const { environment, home, file } = user;
  const web = resolveWeb(environment, file.config);
  const known = [...createToolbox({ web }).names, ...CODE_TOOLS];
  const { names = known, allowUnconfined, hidden = [] } = request;
  const unknown = names.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    throw new InputError(
      `There is no tool named ${unknown.join(' or ')}. The tools are ${known.join(', ')}.`,
    );
  }

  const found: { sandbox?: Sandbox; missing?: string } = names.some((name) =>
    CODE_TOOLS.includes(name),
  )
    ? await findSandbox({
        python: environment.LILITH_PYTHON,
        path: environment.PATH ?? '',
        environment,
        hidden: [...hidden, home.root, file.path, resolve('.env')],
        allowUnconfined,
      })
    : {};
  const settings = { web, sandbox: found.sandbox };
  return { settings, toolbox: createToolbox(settings).only(names), missing: found.missing };
}
