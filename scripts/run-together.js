// Runs the uvu suites that its arguments name, one after another, in this process.
import { resolve } from 'node:path';
import { run } from 'uvu/run';

await run(process.argv.slice(2).map((name) => ({ name, file: resolve(name) })));
