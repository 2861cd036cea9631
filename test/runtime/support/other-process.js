// A second command on the same home: `claim` holds a name until it is killed, `ask` adds 5.
import { refTo } from '../../../dist/protocol/contract.js';
import { EmbeddedBackend } from '../../../dist/runtime/embedded/backend.js';
import { Runtime } from '../../../dist/runtime/runtime.js';
import { counter } from './actors.js';

const [folder, action, name] = process.argv.slice(2);
const backend = await EmbeddedBackend.open(folder);

if (action === 'claim') {
  console.log(await backend.scopes.claim(name));
  process.stdin.resume();
} else {
  const workers = { entry: new URL('./actors.js', import.meta.url), threads: 1 };
  const runtime = new Runtime({ backend, workers });
  console.log(String(await runtime.ask(refTo(counter, backend.claims.currentScope(name), 'a'), 5)));
  await runtime.close();
  await backend.close();
}
