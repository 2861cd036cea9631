import { realpath } from 'node:fs/promises';
import { delimiter, isAbsolute } from 'node:path';
import { InputError } from '../../protocol/errors.js';
import type { Environment } from './environment.js';
import { TrustedFolders } from './trusted-folders.js';

/** A setting of the current folder that could send keys or data elsewhere, or run a program. */
export interface Need {
  file: string;
  /** What the user is shown. It holds no secret. */
  text: string;
  /** What is approved. If this changes, the user is asked again. */
  value: unknown;
  /** A variable that Lilith can do without. It stops nothing, and is approved with the others. */
  isIdle?: boolean;
}

/** How far the user trusts one folder. */
export interface Trust {
  isGiven: boolean;
  approves(need: Need): boolean;
  /** Throws `TrustNeeded` unless the user has approved these. `config` is the file of `--config`. */
  require(needs: Need[], config?: string): Promise<void>;
}

export class TrustNeeded extends InputError {
  /** The message, without how to fix it. */
  readonly summary: string;

  constructor(
    readonly folder: string,
    readonly needs: Need[],
    { isChange, config }: { isChange: boolean; config?: string },
  ) {
    const which = isChange ? 'new or changed settings' : 'settings';
    const summary = `${folder} has ${which} that need your trust:\n${listOf(needs)}`;
    // The user may paste this, so a name that a shell would read otherwise is left for them to type.
    const flag = config ? ` --config ${/^[\w./-]+$/.test(config) ? config : 'FILE'}` : '';
    super(
      `${summary}\nThey could send your keys and data elsewhere, or run programs. If you trust ` +
        `them, run \`lilith trust${flag}\` in that folder. ` +
        'For CI or a service, set LILITH_TRUST to its path.',
    );
    this.summary = summary;
  }
}

export function listOf(needs: Need[]): string {
  const idle = needs.filter(({ isIdle }) => isIdle).map(({ text }) => text);
  const lines = needs.filter(({ isIdle }) => !isIdle).map(({ file, text }) => `${file}: ${text}`);
  if (idle.length > 0) lines.push(`Other variables of .env: ${idle.join(', ')}`);
  return lines.map((line) => `  ${line.replace(/\s+/g, ' ')}`).join('\n');
}

export async function trustHere(env?: Environment): Promise<Trust> {
  return trustIn(await realpath('.'), env);
}

/** `folder` is a real path, and `env` is a program's own variables, never a folder's. */
export async function trustIn(folder: string, env: Environment = {}): Promise<Trust> {
  const records = new TrustedFolders();
  const named = [process.env, env].flatMap(foldersNamedIn);
  const wholly = await Promise.all(
    [records.home, ...named].map((path) => realpath(path).catch(() => undefined)),
  );
  if (wholly.includes(folder)) {
    return { isGiven: true, approves: () => true, require: () => Promise.resolve() };
  }

  const record = await records.find(folder);
  // Trust that was given before there was anything to approve covers what is first found.
  const approves = (need: Need): boolean => !!record && (record.isBlank || record.approves(need));
  const missing: Need[] = [];
  return {
    isGiven: record !== undefined,
    approves,
    async require(needs, config) {
      if (record?.isBlank) return records.add(folder, needs);
      missing.push(...needs.filter((need) => !approves(need)));
      if (missing.every(({ isIdle }) => isIdle)) return;
      throw new TrustNeeded(folder, missing, { isChange: record !== undefined, config });
    },
  };
}

/** A relative path would mean every folder that a command or a schedule runs in. */
function foldersNamedIn({ LILITH_TRUST = '' }: Environment): string[] {
  const paths = LILITH_TRUST.trim().split(delimiter).filter(Boolean);
  if (paths.every((path) => isAbsolute(path))) return paths;
  throw new InputError(
    `LILITH_TRUST must be absolute paths, separated by "${delimiter}", as in LILITH_TRUST="$PWD".`,
  );
}
