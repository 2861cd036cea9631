import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SHARED = fileURLToPath(new URL('../../../shared', import.meta.url));

/** Outside data lives beside the checkout, and most checkouts do not have it. */
export function sharedPath(...parts) {
  return join(SHARED, ...parts);
}

/** Gives `test` if the condition holds, and otherwise a stand-in that skips and says why. */
export function testIf(test, condition, reason) {
  if (condition) return test;
  const skipping = (title) => {
    console.log(`Skipped (${reason}): ${title}`);
    test.skip(title);
  };
  return Object.assign(skipping, { skip: test.skip });
}

export function testWithShared(test, path) {
  return testIf(test, existsSync(sharedPath(path)), `../shared/${path} is absent`);
}
