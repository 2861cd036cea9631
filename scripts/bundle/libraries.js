import { isBuiltin } from 'node:module';

/** These find native code or a thread's entry beside their own files, so they stay where they are. */
const UNBUNDLED = /^(pino|playwright-core|@napi-rs\/nice)$/;
const PACKAGE_NAME = /^[@a-z]/;

/** Their CommonJS builds have fewer files than those that `import` would load. */
export const requireUnbundled = {
  name: 'require-unbundled',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: UNBUNDLED }, ({ path, namespace }) =>
      namespace === 'unbundled' ? { path, external: true } : { path, namespace: 'unbundled' },
    );
    onLoad({ filter: UNBUNDLED, namespace: 'unbundled' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

/** esbuild gives an `import()` of a CommonJS library only `default`. This adds what Node gives. */
export const nameLazyExports = {
  name: 'name-lazy-exports',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: PACKAGE_NAME }, ({ path, kind, importer }) => {
      const isOurs = kind === 'dynamic-import' && !importer.includes('/node_modules/');
      if (!isOurs || isBuiltin(path)) return undefined;
      // The extension makes `default` mean what it does in Node.
      return { path: `${path}.mjs`, namespace: 'lazy', pluginData: path };
    });
    onLoad({ filter: PACKAGE_NAME, namespace: 'lazy' }, async ({ pluginData: library }) => {
      // Later versions of Node add the name `module.exports`, which esbuild cannot write.
      const names = Object.keys(await import(library)).filter((name) => /^[\w$]+$/.test(name));
      return { contents: `export { ${names.join(', ')} } from '${library}';`, resolveDir: '.' };
    });
  },
};

/** Half of zod is its translations, which only a plugin could want. Node loads them if one does. */
export const deferLocales = {
  name: 'defer-locales',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^zod\/locales$/ }, () => ({ external: true }));
    onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, async () => {
      const names = Object.keys(await import('zod/locales'));
      const defer = (name) => `export const ${name} = () => require('zod/locales').${name}();`;
      return { contents: names.map(defer).join('\n') };
    });
  },
};
