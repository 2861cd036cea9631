// Turns the modules that esbuild made into scripts for loader.cjs, and compiles them.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { transform } from 'esbuild';
import { COMPILED } from './loader.cjs';

/** A function of `require` and `import.meta` that returns the module's exports. */
async function toScript(name, module) {
  const { code } = await transform(module, {
    sourcefile: name,
    format: 'iife',
    globalName: 'exported',
    define: { 'import.meta': 'importMeta' },
    supported: { 'dynamic-import': false },
    platform: 'node',
  });
  return `(function (require, importMeta) { 'use strict';\n${code}return exported;\n})`;
}

/** V8 would leave each function until its first call. It takes the code back only under the usual flags. */
function compileWhole(source, filename) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** `modules` maps file names to their text. */
export async function writeScripts(folder, modules) {
  for (const part of ['scripts', COMPILED]) mkdirSync(join(folder, part), { recursive: true });
  copyFileSync(new URL('./loader.cjs', import.meta.url), join(folder, 'loader.cjs'));
  for (const [name, module] of modules) {
    const source = await toScript(name, module);
    writeFileSync(join(folder, 'scripts', name), source);
    writeFileSync(join(folder, COMPILED, name), compileWhole(source, name));
  }
}

/** The ES module by which a thread or a child process enters the script of its name. */
export function writeEntry(folder, name, exports) {
  const bindings = exports.map((key) => `${key}: _${key}`);
  const lines = [
    "const { createRequire } = process.getBuiltinModule('node:module');",
    "const { load } = createRequire(import.meta.url)('./loader.cjs');",
    `const { ${bindings.join(', ')} } = load('./${name}') ?? {};`,
    `export { ${exports.map((key) => `_${key} as ${key}`).join(', ')} };`,
  ];
  writeFileSync(join(folder, name), lines.join('\n'));
}
