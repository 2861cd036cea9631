// Writes without end from several loops at once, and prints each text once it is acknowledged.
import { openMemories } from '../../../../dist/app/services/memory/open.js';

const [home, user] = process.argv.slice(2);
const memory = (await openMemories({ ...process.env, LILITH_HOME: home })).memoryOf(user);
let count = 0;
process.stdin.on('end', () => process.exit(1)).resume();

async function keepWriting() {
  for (;;) console.log((await memory.write({ text: `Note w${count++}` })).record.text);
}
await Promise.all(Array.from({ length: 8 }, keepWriting));
