// A program that runs the job named by its arguments, as a process or as a worker thread.
import { runIsolated } from '../../../../dist/agent/tools/isolation/isolate.js';

const [name, input] = process.argv.slice(2);
const module = new URL('./jobs.js', import.meta.url);
await runIsolated({ module, name, input }, new AbortController().signal);
console.log('done');
