import { EventEmitter } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { answers, calls } from '../app/support/model.js';
import { signal, tasks } from '../app/support/project.js';

/** Deposit, read the receipt, read the attachment, answer. */
export const CALLS_PER_TASK = 4;
const LATENCY_MS = 30;

const attachedNumber = (task) => 1_000_000 + 7919 * task;
const receiptNumber = (task) => 5_000_000 + 104_729 * task;

export const truthOf = (task) => String(attachedNumber(task) + receiptNumber(task));

export async function writeWorkload(project, count) {
  const fields = (task) => ({ 'Final answer': truthOf(task), file_name: `${task}.txt` });
  await project.setTasks(tasks(count, fields));
  for (let task = 1; task <= count; task++) {
    await project.write(`data/${task}.txt`, `amount=${attachedNumber(task)}\n`);
  }
}

/** It knows only what the tools have told it, so a file that did not travel spoils the answer. */
function nextMove(task, results) {
  const deposited = results.indexOf('Deposited.');
  // After an unknown outcome it hands in a new slip, and never the same one again.
  if (deposited < 0) return calls(['deposit', { task, slip: results.length }]);
  const read = results.slice(deposited + 1);
  const path = ['receipt.txt', `${task}.txt`][read.length];
  if (path) return calls(['read_file', { path }]);
  const [receipt, attached] = read.map((text) => Number(/amount=(\d+)/.exec(text)?.[1]));
  return answers(receipt + attached);
}

/** The model and the bank that the tasks talk to. Emits `model` and `write` as each is called. */
export class Workload extends EventEmitter {
  /** Every run of the `write` tool. */
  deposits = [];
  /** The node that last called the model for each task. */
  whereabouts = new Map();
  #reached = new Set();
  #limit = 0;
  #raised = signal();

  /** How many model calls have been answered, leaving out repeats. */
  get progress() {
    return this.#reached.size;
  }

  /** The model holds back any further progress, so that a run cannot outpace its faults. */
  allowUpTo(limit) {
    this.#limit = limit;
    this.#raised.give();
    this.#raised = signal();
  }

  async decide({ question, results, key }) {
    const task = Number(/Q(\d+)/.exec(question)[1]);
    const node = key.replace('Bearer ', '');
    const call = `${task} ${results.length}`;
    this.whereabouts.set(task, node);
    while (!this.#reached.has(call) && this.progress >= this.#limit) await this.#raised.given;
    this.#reached.add(call);
    this.emit('model', { task, node });
    await pause(LATENCY_MS);
    return nextMove(task, results);
  }

  async serveBank(response, body) {
    const deposit = JSON.parse(body);
    this.deposits.push(deposit);
    this.emit('write', deposit);
    await pause(LATENCY_MS);
    response.end(`amount=${receiptNumber(deposit.task)}\n`);
  }
}
