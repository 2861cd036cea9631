// Stands for Lilith, as a process or a worker thread: runs one piece of code and prints the result.
import { codeTools } from '../../../../dist/agent/tools/code/index.js';
import { Resources } from '../../../../dist/agent/tools/resources.js';

const { sandbox, root, code, isKept } = JSON.parse(process.argv[2]);
process.on('SIGINT', () => console.log('interrupted'));

const [tool] = codeTools(sandbox);
const resources = new Resources();
const context = { workspace: { root }, signal: new AbortController().signal, hold: resources.hold };
console.log(await tool.run({ code }, context));
if (!isKept) await resources.close();
