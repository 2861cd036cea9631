import { execFileSync } from 'node:child_process';
import { LILITH } from './contenders.js';
import { median, type Results } from './results.js';

const PAIRS = 31;

function wallMsOf(args: string[]): number {
  const started = performance.now();
  // A variable such as NODE_EXTRA_CA_CERTS would slow both, and flatter their ratio.
  execFileSync(process.execPath, args, { env: {} });
  return performance.now() - started;
}

/** Times `lilith --help` and `node -e 0` in turn. */
export function timeHelp(): Results['help'] {
  const pairs = Array.from({ length: PAIRS }, () => ({
    lilith: wallMsOf([LILITH, '--help']),
    node: wallMsOf(['-e', '0']),
  }));
  return {
    lilithMs: median(pairs.map(({ lilith }) => lilith)),
    nodeMs: median(pairs.map(({ node }) => node)),
  };
}
