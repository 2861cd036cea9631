import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../../../dist/agent/loop/account.js';
import { chargingTo } from '../../../dist/agent/loop/call-context.js';
import { Helper } from '../../../dist/agent/loop/helper.js';
import { usageOf } from '../../../dist/agent/loop/paid.js';
import { supervisorContract } from '../../../dist/protocol/team.js';
import { NO_USAGE, totalUsage } from '../../../dist/protocol/usage.js';
import { AskFailed } from '../../../dist/runtime/errors.js';
import { Steps } from '../../../dist/runtime/host/steps.js';
import { readRecord } from '../../../dist/protocol/journal.js';

const test = suite('what was paid for');

const ONE = { ...NO_USAGE, calls: 1 };
const callsIn = (usage) => totalUsage(usage).calls;

/** One run of a handler on this journal, with a cap of so many calls. */
function attempt(journal, maxCalls = Infinity) {
  const steps = new Steps([...journal], async (call, bytes) => {
    if (call === 'append') journal.push(readRecord(bytes));
  });
  const check = async (_, usage) => assert.ok(callsIn(usage) < maxCalls, 'The cap was reached.');
  return { step: steps.run.bind(steps), account: new Account({ check, report: async () => {} }) };
}

test('a tool that meets the cap between two payments loses neither, and pays for each once', async () => {
  const journal = [];
  let paid = 0;
  async function look(maxCalls) {
    const { step, account } = attempt(journal, maxCalls);
    const [stepName, bill] = ['turn-1/call-0', {}];
    const { pay } = chargingTo(bill, { stepName, step, account });
    await step(stepName, 'read', async () => {
      for (const tier of ['vision', 'agent']) await pay(tier, async () => (paid++, { usage: ONE }));
      return { outcome: 'ok', ...bill };
    });
  }
  const journaled = async () => callsIn(await usageOf('coordinator/r~1/0.1', async () => journal));

  await look(1).catch(() => {});
  assert.equal([paid, await journaled()], [1, 1]);
  await look(2);
  assert.equal([paid, await journaled()], [2, 2]);
});

test('a helper that pays and then fails is counted once, on a replay too', async () => {
  const [journal, ofHelper] = [[], []];
  const usage = { strong: ONE };
  for (const run of ['first', 'replay']) {
    const { step, account } = attempt(journal);
    const context = {
      step,
      child: (_, contract) => ({ contract, address: 'supervisor/r~1/s' }),
      journalOf: async () => ofHelper,
      async ask(name) {
        await step(name, 'read', () =>
          ofHelper.push({ type: 'step', name: 'read', value: { usage } }),
        );
        if (name === 'turn-2/supervise') throw new AskFailed('It gave no reply in time.');
        return { usage, ms: 0 };
      },
    };
    const helper = new Helper(supervisorContract, { context, account, needs: [] });
    for (const turn of [1, 2, 3]) await helper.consult(`turn-${turn}/supervise`, {});
    assert.is(callsIn(account.effort(0).usage), 3, run);
  }
});

test.run();
