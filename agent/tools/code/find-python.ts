import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { findProgram, isProgram } from '../find-program.js';
import type { Python } from './sandbox.js';
import { pythonScript } from './scripts.js';

const ANSWER_WITHIN_MS = 20_000;

// Never a whole prefix, which can be the user's project or home. The last three are of macOS.
const PREFIX_PARTS = ['bin', 'lib', 'lib64', 'pyvenv.cfg', 'Python', 'Python3', 'Resources'];
const CONDA_PARTS = ['share', 'etc/fonts'];
const LIBRARY_FOLDERS = ['site-packages', 'dist-packages'];

const Description = z.object({
  executable: z.string().min(1),
  prefixes: z.array(z.string()),
  modulePath: z.array(z.string()),
  userBase: z.string().nullable(),
});

type Environment = Record<string, string | undefined>;

/** Asks a program, which may be a shim, for the interpreter behind it. Throws why it cannot. */
export async function findPython(
  name: string,
  path: string,
  environment: Environment,
): Promise<Python> {
  const program = locate(name, path, environment.HOME);
  const described = await describe(program, { PATH: path, ...environment });
  const { executable, prefixes, modulePath, userBase } = described;
  // Other folders on the module path are the user's own projects, installed as editable.
  const libraries = modulePath.filter((folder) => LIBRARY_FOLDERS.includes(basename(folder)));
  const needs = [executable, ...prefixes.flatMap(partsOf), ...libraries];
  return { executable, needs: [...new Set(needs)], ...(userBase && { userBase }) };
}

function locate(name: string, path: string, home: string | undefined): string {
  const onPath = name.includes('/') ? undefined : findProgram(name, path);
  if (onPath) return onPath;

  // No shell has expanded a tilde that comes from a .env file.
  const place = home && name.startsWith('~/') ? join(home, name.slice(2)) : resolve(name);
  const inside = ['bin/python3', 'bin/python', 'python3'].map((part) => join(place, part));
  const program = [place, ...inside].find(isProgram);
  if (program) return program;
  if (existsSync(place)) throw new Error('it is neither a program nor a folder with bin/python');
  throw new Error(name.includes('/') ? `${place} does not exist` : 'it is not on the PATH');
}

function describe(program: string, env: Environment): Promise<z.infer<typeof Description>> {
  // The code will run without PYTHONPATH and its kin, so they are ignored (-E) here too.
  const args = ['-E', '-c', pythonScript('describe')];
  return new Promise((succeed, fail) => {
    const child = execFile(program, args, { env, timeout: ANSWER_WITHIN_MS }, (_, out, errors) => {
      try {
        // A wrapper script may print a greeting first.
        succeed(Description.parse(JSON.parse(out.trim().split('\n').at(-1) ?? '')));
      } catch {
        fail(new Error(errors.trim().split('\n')[0] || 'it did not answer as Python does'));
      }
    });
    child.stdin?.end();
  });
}

function partsOf(prefix: string): string[] {
  const isConda = existsSync(join(prefix, 'conda-meta'));
  return [...PREFIX_PARTS, ...(isConda ? CONDA_PARTS : [])].map((part) => join(prefix, part));
}
