// Import this in a suite that starts Lilith's own threads from dist/. They then start from the
// bundle, as those of a command do, for a third of the CPU.
import { existsSync } from 'node:fs';
import { Piscina } from 'piscina';
import { bundledName, isBundleCurrent } from '../../bin/entry.js';

const DIST = new URL('../../dist/', import.meta.url).href;

function bundledIfPossible(url) {
  if (!url?.startsWith(DIST) || !isBundleCurrent()) return url;
  const bundled = new URL(`bundle/${bundledName(url.slice(DIST.length))}`, DIST);
  return existsSync(bundled) ? bundled.href : url;
}

const { run } = Piscina.prototype;
Piscina.prototype.run = function (task, options) {
  return run.call(this, task, { ...options, filename: bundledIfPossible(options?.filename) });
};
