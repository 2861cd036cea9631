import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { audit } from '../../../cluster-trials/audit.js';
import { runChaos, runEmbeddedChaos } from '../../../cluster-trials/scenario.js';
import { startNatsCluster, testWithNats } from '../../../support/nats.js';

const RUN = {
  seed: 1,
  taskCount: 30,
  window: 6,
  timeLimitMs: 200_000,
  faultCount: 2,
  faults: [
    'kill a node',
    'freeze a node past its lease',
    'restart a node with an empty disk',
    'kill the leader of both the journal and the cluster',
  ],
};

const indexOfTakeover = (frames) =>
  frames.findIndex(
    ({ holder, records }, at) => holder && !records.length && frames[at - 1]?.holder,
  );

/** What the audit says once `spoil` has changed the journal of a task that was taken over. */
function problemsAfter(evidence, spoil) {
  const copy = structuredClone(evidence);
  const [, frames] = [...copy.journals].find(
    ([address, own]) => address.startsWith('coordinator/gaia.chaos') && indexOfTakeover(own) > 0,
  );
  spoil(frames, copy.deposits);
  return audit(copy).problems.join('\n');
}

function assertAuditCanFail(evidence) {
  // A takeover may come before a task's first record or after its last, so neither has a fixed place.
  const firstWrite = (frames) => frames.findIndex(({ records }) => records[0]);
  const writeLate = (frames) => {
    const takeover = indexOfTakeover(frames);
    const late = { ...frames[firstWrite(frames)], holder: frames[takeover - 1].holder };
    frames.splice(takeover + 1, 0, late);
  };
  const loseFrame = (frames) => frames.splice(firstWrite(frames), 1);
  const endTwice = (frames) =>
    frames.splice(
      -1,
      0,
      frames.findLast(({ records }) => records[0]),
    );
  const writeTwice = (_, deposits) => deposits.push(deposits[0]);
  assert.match(problemsAfter(evidence, writeLate), 'a superseded holder wrote');
  assert.match(problemsAfter(evidence, loseFrame), 'stands where 1 belongs');
  assert.match(problemsAfter(evidence, endTwice), 'it ended 2 times');
  assert.match(problemsAfter(evidence, writeTwice), 'ran twice');
}

function assertEachServiceStruck(counts) {
  for (const name of ['memory', 'nm2', 'heuristics', 'goals']) {
    assert.is(counts[`${name} faults`], RUN.faultCount, name);
  }
}

testWithNats(test)(
  'while nodes and NATS leaders fail, each task gets one right result and no write runs twice',
  async () => {
    const nats = await startNatsCluster();
    const { problems, counts, evidence } = await runChaos(nats, RUN).finally(nats.close);

    assert.equal(problems, []);
    assert.is(counts.results, RUN.taskCount);
    assert.ok(counts.takeovers >= 3, 'each fault of a node struck a task in flight');
    assertEachServiceStruck(counts);
    assertAuditCanFail(evidence);
  },
);

test('on one home, kills and clean exits spoil no memory, NM2 trial, rule or goal', async () => {
  const { problems, counts } = await runEmbeddedChaos(RUN);

  assert.equal(problems, []);
  assertEachServiceStruck(counts);
});

test.run();
