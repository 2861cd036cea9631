// Runs a data set on one peer, and prints its answers as `lilith gaia run --json` does.
// A driver exports `setUp(order)`, which returns `async (id, question) => finalText`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lineReader } from './agent.js';

const order = JSON.parse(process.argv[2]);
const { setUp } = await import(`./drivers/${order.peer}.js`);
const runTask = setUp({ ...order, readLine: lineReader(join(order.data, order.attachment)) });

const rows = readFileSync(join(order.data, 'metadata.jsonl'), 'utf8').trim().split('\n');
const queue = rows.values();
const tasks = [];

async function work() {
  for (const row of queue) {
    const { task_id, Question } = JSON.parse(row);
    const reply = await runTask(task_id, Question);
    tasks.push({ task_id, answer: reply.replace('FINAL ANSWER: ', '') });
  }
}

await Promise.all(Array.from({ length: order.concurrency }, work));
// Idle connections would keep some peers alive.
process.stdout.write(JSON.stringify({ tasks }), () => process.exit());
