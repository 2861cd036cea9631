import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './run.js';

const NEEDED =
  /^(package\.json|README\.md|LICENSE|(assets|bin)\/.+|dist\/.+\.d\.ts|dist\/bundle\/[^/]+)$/;

function filesIn(folder, path = '') {
  return readdirSync(join(folder, path), { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules')
    .flatMap((entry) => {
      const inner = join(path, entry.name);
      return entry.isDirectory() ? filesIn(folder, inner) : inner;
    });
}

export async function checkContents({ root }) {
  assert.deepEqual(
    filesIn(root).filter((path) => !NEEDED.test(path)),
    [],
  );
  assert.deepEqual(filesIn(root, 'assets'), filesIn(ROOT, 'assets'));
}

/** Root may write whatever the mode, so the files are compared as well. */
export async function whileReadOnly({ root }, work) {
  const stamps = () => filesIn(root).map((path) => [path, statSync(join(root, path)).mtimeMs]);
  const before = stamps();
  await run('chmod', ['-R', 'a-w', root]);
  await work().finally(() => run('chmod', ['-R', 'u+w', root]));
  assert.deepEqual(stamps(), before);
}
