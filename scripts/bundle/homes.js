// Every run needs these libraries, so they are bundled, although each finds native code or a
// thread's entry beside its main file. They are told where that file is installed.
import { readFileSync } from 'node:fs';

const NAMES = 'lmdb|msgpackr|msgpackr-extract|piscina';
const LIBRARY = new RegExp(`^(${NAMES})$`);
const ITS_FILE = new RegExp(`/node_modules/(${NAMES})/(?:dist/)?index\\.c?js$`);

export const keepHomes = {
  name: 'keep-homes',
  setup({ onResolve, onLoad, resolve }) {
    onResolve({ filter: LIBRARY }, ({ path, kind, resolveDir }) => {
      if (kind === 'require-resolve') return { external: true };
      if (kind === 'require-call') return undefined;
      // Only the CommonJS builds go by `__filename` and `__dirname`.
      return resolve(path, { kind: 'require-call', resolveDir });
    });
    onLoad({ filter: ITS_FILE }, ({ path }) => {
      const home = `const __filename = require.resolve('${ITS_FILE.exec(path)[1]}');
        const __dirname = require('node:path').dirname(__filename);`;
      return { contents: `${home}\n${readFileSync(path, 'utf8')}` };
    });
  },
};
