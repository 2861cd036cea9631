import { findProgram } from '../find-program.js';
import type { Program } from './settings.js';

type Variables = Record<string, string | undefined>;

/** All that every program is given. No key is among them. */
const PROGRAM_VARIABLES = ['PATH', 'HOME', 'LANG', 'TMPDIR', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];

/** The program of this name on the user's PATH. It also gets those of `extra` that are set. */
export function programOf(name: string, user: Variables, extra?: Variables): Program | undefined {
  const path = findProgram(name, user.PATH ?? '');
  return path === undefined ? undefined : programAt(path, user, extra);
}

export function programAt(path: string, user: Variables, extra: Variables = {}): Program {
  const common = PROGRAM_VARIABLES.map((variable) => [variable, user[variable]] as const);
  const environment: Program['environment'] = {};
  for (const [variable, value] of [...common, ...Object.entries(extra)]) {
    if (value) environment[variable] = value;
  }
  return { path, environment };
}
