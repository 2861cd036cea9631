import { homedir } from 'node:os';
import { dirname, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../protocol/errors.js';
import type { McpServer } from '../../../protocol/mcp.js';
import { joinUrl, VARIABLE, variablesIn, type ServerConfig } from '../../settings/mcp.js';
import { needsOfServer } from '../../settings/trust-needs.js';
import type { LoadContext } from './declarations.js';

interface Origin {
  /** The file that declares the server. */
  path: string;
  /** How a message about it begins. */
  place: string;
  isTrusted: boolean;
}

/** The MCP servers of all files. They hold secrets, so a catalogue has only their names. */
export class Servers {
  readonly byName = new Map<string, McpServer>();

  constructor(private readonly context: LoadContext) {}

  /** Returns the name by which skills know it, or undefined if it is left out. */
  add(name: string, config: ServerConfig, origin: Origin): string | undefined {
    const { dotEnv } = this.context.user;
    // The folder's variables could redirect even a server of the user's own.
    if (!origin.isTrusted || variablesIn(config).some((variable) => dotEnv[variable])) {
      const file = relative('.', origin.path);
      for (const need of needsOfServer({ file, name }, config, dotEnv)) {
        this.context.needTrust(need);
      }
    }
    const server = this.admit(config, origin);
    if (!server) return undefined;
    const isFree = (taken?: McpServer): boolean => !taken || isDeepStrictEqual(taken, server);
    let unique = name;
    for (let number = 2; !isFree(this.byName.get(unique)); number++) unique = `${name}-${number}`;
    this.byName.set(unique, server);
    return unique;
  }

  private admit(config: ServerConfig, origin: Origin): McpServer | undefined {
    if (config.disabled) return undefined;
    const { context } = this;
    const { environment, dotEnv } = context.user;
    const missing = new Set<string>();
    const fill = (text: string): string =>
      text.replace(VARIABLE, (_, variable: string, fallback?: string) => {
        const value = environment[variable] ?? dotEnv[variable] ?? fallback;
        if (value === undefined) missing.add(variable);
        return value ?? '';
      });
    const server = filledIn(config, dirname(origin.path), fill);

    if (missing.size > 0) {
      const names = [...missing].join(' and ');
      return void context.warn(`${origin.place}: the server is left out until you set ${names}.`);
    }
    if ('url' in server && !(/^https?:\/\//i.test(server.url) && URL.canParse(server.url))) {
      throw new InputError(`${origin.place}: its url must be an http:// or https:// URL.`);
    }
    return server;
  }
}

function filledIn(config: ServerConfig, folder: string, fill: (text: string) => string): McpServer {
  const fillValues = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text)]));
  const fillPath = (path: string): string => fill(path).replace(/^~(?=\/|$)/, () => homedir());
  const common = { timeoutSeconds: config.timeout, autoApprove: config.autoApprove };
  if (config.command) {
    return {
      ...common,
      command: fillPath(config.command),
      args: config.args?.map(fillPath),
      env: fillValues(config.env),
      // Not the current folder, whose files could then pose as the server's.
      cwd: resolve(folder, fillPath(config.cwd ?? '.')),
    };
  }
  const url = joinUrl(fill(config.url ?? ''), fill(config.endpoint ?? ''));
  const sse = config.type ? config.type === 'sse' : /\/sse\/?(\?|$)/.test(url);
  return { ...common, url, headers: fillValues(config.headers), sse };
}
