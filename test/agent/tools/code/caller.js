// Stands for Lilith, as a process or a worker thread: runs one piece of code and prints the result.
import { codeTools } from '../../../../dist/agent/tools/code/index.js';

const { sandbox, root, code } = JSON.parse(process.argv[2]);
process.on('SIGINT', () => console.log('interrupted'));

const [tool] = codeTools(sandbox);
console.log(
  await tool.run({ code }, { workspace: { root }, signal: new AbortController().signal }),
);
