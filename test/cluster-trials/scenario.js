import { setTimeout as pause } from 'node:timers/promises';
import fc from 'fast-check';
import { Broker } from '../../dist/runtime/nats/broker.js';
import { STREAMS } from '../../dist/runtime/nats/names.js';
import { withProject } from '../app/support/project.js';
import { withServer } from '../support/server.js';
import { until } from '../support/until.js';
import { audit, readJournals } from './audit.js';
import { CALLS_PER_TASK, Workload, writeWorkload } from './workload.js';
import { FAULTS, untilReplicated } from './faults.js';
import { Fleet } from './fleet.js';
import { Services } from './services.js';

const LEASE_SECONDS = 2;

/** Each fault has an equal stretch of the run, and strikes in its first third. */
function planOf({ seed, faults, taskCount }) {
  const stretch = Math.floor((taskCount * CALLS_PER_TASK) / (faults.length + 1));
  const moment = fc.record({
    offset: fc.nat(Math.floor(stretch / 3)),
    during: fc.constantFrom('model', 'write'),
  });
  const order = fc.shuffledSubarray(faults, { minLength: faults.length });
  const draw = fc.noBias(fc.tuple(order, ...faults.map(() => moment)));
  const [[names, ...moments]] = fc.sample(draw, { seed, numRuns: 1 });
  return names.map((name, index) => ({
    name,
    during: moments[index].during,
    from: index * stretch + moments[index].offset,
    limit: (index + 1) * stretch,
  }));
}

/** Strikes before the call is answered. If no write comes in time, a model call will do. */
function strikeInMidCall(world, { name, during, from, limit }, aim) {
  const { workload, fleet } = world;
  return new Promise((resolve) => {
    const listeners = ['model', 'write'].map((kind) => [kind, (call) => consider(kind, call)]);
    function consider(kind, call) {
      const node = fleet.named(call.node);
      const isDue = kind === during ? workload.progress > from : workload.progress >= limit;
      if (!isDue || node.isStruck) return;
      for (const listener of listeners) workload.off(...listener);
      const when = `at call ${workload.progress}, in a ${kind} call of task ${call.task}`;
      const struck = FAULTS[name].strike(world, { node, task: call.task, aim });
      resolve(struck.then((victim) => `${name} (${victim}) ${when}`));
    }
    for (const listener of listeners) workload.on(...listener);
    workload.allowUpTo(limit);
  });
}

async function inflict(world, plan, say) {
  for (const fault of plan) {
    if (FAULTS[fault.name].aim) await untilReplicated(world, say);
    const aim = await FAULTS[fault.name].aim?.(world);
    const allowMore = () =>
      world.workload.allowUpTo(Math.max(fault.limit, world.workload.progress + 1));
    say(await strikeInMidCall({ ...world, allowMore }, fault, aim));
  }
  world.workload.allowUpTo(Infinity);
}

async function untilDrained(broker, streams) {
  const isEmpty = async (stream) =>
    (await broker.persist(() => broker.manager.streams.info(stream))).state.messages === 0;
  for (const stream of streams) {
    await until(() => isEmpty(stream)).catch(async (cause) => {
      const left = await broker.subjects(stream, '>');
      throw new Error(`${stream} still holds ${left.slice(0, 20).join(', ')}`, { cause });
    });
  }
}

async function play(world, options) {
  const { fleet, workload, broker, services } = world;
  const { taskCount, window, say } = options;
  // Nothing stores `gaia.done`, and this connection may be between servers when it comes.
  const request = {
    run_id: 'chaos',
    tools: ['deposit', 'read_file'],
    concurrency: window,
    learn: false,
  };
  await broker.store('gaia.run', Buffer.from(JSON.stringify(request)));
  let isInflicting = true;
  const [beside] = await Promise.all([
    services.run(() => isInflicting && options.keepsServicesBusy),
    inflict(world, planOf(options), say).finally(() => (isInflicting = false)),
  ]);
  await Promise.all(world.replacements);
  await untilDrained(broker, [STREAMS.requests, STREAMS.inbox, STREAMS.wake]);
  say('the inboxes and the wake-ups have drained');

  const evidence = { journals: await readJournals(broker), deposits: workload.deposits, taskCount };
  const { problems, counts } = audit(evidence);
  problems.push(...beside.problems, ...fleet.problems);
  for (const { name, child, ended, isStruck } of fleet.nodes) {
    if (child.exitCode !== null && !isStruck) {
      problems.push(`${name} ended by itself: ${(await ended).stderr}`);
    }
  }
  return { problems, counts: { ...counts, ...beside.counts }, evidence };
}

async function giveUpAfter(ms, signal) {
  await pause(ms, undefined, { signal });
  throw new Error(`The run did not end within ${ms / 1000} s.`);
}

/**
 * Runs `taskCount` tasks, `window` at a time, on three nodes, through the named `faults`. If `nats`
 * has an island, one node lives there. Resolves with what the audit found.
 */
export async function runChaos(nats, { say = () => {}, ...options }) {
  const workload = new Workload();
  const serveBank = (_, response, body) => workload.serveBank(response, body);
  let findings;
  await withServer(serveBank, (bankUrl) =>
    withProject([], async (project, model) => {
      await writeWorkload(project, options.taskCount);
      const env = { BANK_URL: bankUrl };
      // Two nodes have room for the whole window, so a takeover never waits for a slot.
      const concurrency = Math.ceil(options.window / 2) + 1;
      const fleet = new Fleet(project, nats.url, { concurrency, leaseSeconds: LEASE_SECONDS, env });
      const replacements = [];
      const strikeNode = (name, signal) => {
        const node = fleet.named(name);
        return !node.isStruck && replacements.push(fleet.replace(node, signal));
      };
      const services = new Services({ project, nats: nats.url, strikeNode, say }, options);
      model.decide = (request) =>
        (/^Q\d/.test(request.question) ? workload : services).decide(request);
      const finished = new AbortController();
      let broker;
      try {
        await fleet.listen();
        broker = await Broker.over(fleet.connection);
        const island = await nats.island?.placeFor({ ...project.env, ...env });
        const places = [{ home: 'a' }, { home: 'b' }, { home: 'c', ...island }];
        await Promise.all(places.map((place) => fleet.add(place)));
        say('three nodes are ready');
        findings = await Promise.race([
          play({ fleet, workload, broker, nats, services, replacements }, { ...options, say }),
          giveUpAfter(options.timeLimitMs, finished.signal),
        ]);
      } finally {
        finished.abort();
        broker?.giveUp();
        await services.close();
        await fleet.close();
        for (const warning of warningsOf(fleet)) say(warning);
      }
    }),
  );
  return findings;
}

/** The services alone, as commands that share one home's LMDB. */
export async function runEmbeddedChaos({ say = () => {}, timeLimitMs, ...options }) {
  let findings;
  await withProject([], async (project, model) => {
    const services = new Services({ project, say }, options);
    model.decide = (request) => services.decide(request);
    const finished = new AbortController();
    try {
      findings = await Promise.race([services.run(), giveUpAfter(timeLimitMs, finished.signal)]);
    } finally {
      finished.abort();
      await services.close();
    }
  });
  return findings;
}

function warningsOf(fleet) {
  const counts = new Map();
  const sinceReady = ({ log: { items } }) =>
    items.slice(items.findIndex(({ msg }) => msg === 'ready'));
  for (const { level, msg, cause = '' } of fleet.nodes.flatMap(sinceReady)) {
    const line = `${msg} ${cause}`.trim();
    if (level !== 'info') counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return [...counts].map(([line, count]) => `nodes logged ${count} times: ${line}`);
}
