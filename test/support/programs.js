import { execFileSync } from 'node:child_process';
import { chmod, mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { testIf } from './shared.js';

function outputOf(program, args) {
  try {
    return execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return undefined;
  }
}

export const PYTHON = outputOf('python3', ['-c', 'import sys; print(sys.executable)']);
export const BWRAP = outputOf('sh', ['-c', 'command -v bwrap']);
const bwrapWorks = outputOf('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']) === '';

// On CI, a test whose program is missing runs all the same, and fails.
const onCi = Boolean(process.env.CI);
export const withPython = (test) => testIf(test, PYTHON || onCi, 'python3 is absent');
export const withBubblewrap = (test) =>
  testIf(
    test,
    process.platform === 'linux' && ((PYTHON && bwrapWorks) || onCi),
    'bubblewrap or python3 is absent',
  );

/**
 * Makes `folder`/bin a PATH of just these programs, so that no test can find the machine's Docker.
 * Each is the path of a real program, or the text of a script.
 */
export async function pathOf(folder, programs) {
  const bin = join(folder, 'bin');
  await mkdir(bin, { recursive: true });
  for (const [name, source] of Object.entries(programs)) {
    if (source.startsWith('#!')) {
      await writeFile(join(bin, name), source);
      await chmod(join(bin, name), 0o755);
    } else {
      await symlink(source, join(bin, name));
    }
  }
  return bin;
}
