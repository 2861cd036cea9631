// Makes docs/images/console.png from the sample run. It needs a build and Chromium.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { withConsole, withServe } from '../test/app/server/console/support.js';
import { LILITH } from '../test/app/support/project.js';
import { closeBrowser } from '../test/support/browser.js';
import { withFolder } from '../test/support/folder.js';

const path = fileURLToPath(new URL('../docs/images/console.png', import.meta.url));
const viewport = { width: 1120, height: 1040 };

async function photograph(page, base) {
  await page.goto(`${base}/runs/sample/tasks`);
  await page.screenshot({ path });
}

await withFolder({}, async (folder) => {
  const env = { PATH: process.env.PATH, LILITH_HOME: folder, LILITH_EMBEDDING_MODEL: 'off' };
  const args = [LILITH, 'gaia', 'run', '--run-id', 'sample'];
  execFileSync(process.execPath, args, { cwd: folder, env, stdio: 'ignore' });
  await withServe({ folder, env }, [], (server) => withConsole(server, photograph, { viewport }));
}).finally(closeBrowser);
