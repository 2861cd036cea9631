import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  envelopeOf,
  project,
  rebuildSummary,
} from '../../../dist/actors/goal/decision/envelope.js';
import { CLASS_NAMES, decisionOfClass } from './classes.js';
import { TestGoal } from './support.js';

const BUDGET = 8192;

const bytesOf = (value) => new TextEncoder().encode(JSON.stringify(value)).length;
const at = (value, path) => path.split('.').reduce((inner, key) => inner?.[key], value);

const SILENT = { 'action.quiet_noop_allowed': true };
const REPLANS = { 'replan_action_packet.requires_replan': true };
const MUST_SHOW = {
  delivery: [true, 'normal_run', 'run_now', { 'action.delivery_allowed': true }],
  monitor_quiet_skip: [false, 'monitor_wait', 'backoff_until_material_transition', SILENT],
  user_gate: [
    ...[false, 'operator_gate', 'wait_for_user'],
    {
      'response_plan.action_sequence': ['notify', 'wait'],
      'response_plan.silent_wait_allowed': false,
    },
  ],
  capability_gate: [
    ...[true, 'capability_repair', 'run_now'],
    {
      'boundary.capability_gate.missing': ['cargo'],
      'execution_policy.capability_repair_allowed': true,
    },
  ],
  workspace_guard: [
    ...[true, 'workspace_repair', 'run_now'],
    {
      'boundary.workspace_guard.state': 'stale',
      'execution_policy.workspace_repair_allowed': true,
    },
  ],
  autonomous_replan: [
    ...[true, 'autonomous_replan', 'run_now'],
    { ...REPLANS, 'replan_action_packet.scope': 't5' },
  ],
  successor_replan: [true, 'successor_replan_required', 'run_now', REPLANS],
  blocked: [
    ...[false, 'blocked', 'wait_for_material_transition'],
    { 'execution_policy.blocked_action_scope': 'all_delivery' },
  ],
  throttled: [false, 'quota_throttled', 'backoff_until_quota_recovers', SILENT],
};

for (const name of CLASS_NAMES) {
  test(`a ${name} decision keeps its signature, fits the budget and shrinks by half`, () => {
    const decision = decisionOfClass(name);
    const envelope = JSON.parse(JSON.stringify(envelopeOf(decision)));
    const [runs, action, schedule, shown] = MUST_SHOW[name];

    const { should_run, effective_action, scheduler, compaction } = envelope;
    assert.is(envelope.decision, name);
    assert.equal([should_run, effective_action, scheduler.action], [runs, action, schedule]);
    for (const [path, value] of Object.entries(shown)) {
      assert.equal(at(envelope, path), value, path);
    }
    assert.is(envelope.action_signature.matches, true);
    assert.is(rebuildSummary(envelope), decision.action_packet.summary);
    assert.is(compaction.envelope_json_bytes, bytesOf(envelope));
    assert.is(compaction.source_json_bytes, bytesOf(decision));
    assert.ok(bytesOf(envelope) <= Math.min(BUDGET, bytesOf(decision) / 2));
  });
}

test('a summary is dropped, kept in part or kept whole, as far as it can be rebuilt', () => {
  const statusOf = (decision) => envelopeOf(decision).contract_capsule;
  const plain = decisionOfClass('delivery');
  const opaque = { ...plain, action_packet: { summary: 'Ask Ada first.', fields: {} } };

  assert.is(statusOf(plain).derivation_status, 'verified');
  assert.equal(statusOf(decisionOfClass('autonomous_replan')).residue, { failed_turns: '3' });
  assert.is(statusOf(opaque).derivation_status, 'unverified_retain_summary');
  assert.is(statusOf(opaque).summary, 'Ask Ada first.');
});

function* leavesOf(value, path = []) {
  if (value === undefined) return;
  if (typeof value !== 'object') return yield path;
  for (const [key, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, key]);
}

test('a projection that loses any one term is a mismatch, and is not shown', () => {
  const goal = new TestGoal({ guards: Array.from({ length: 9 }, (_, n) => `规则 ${n}`) });
  goal.add('写文档', { write_scope: Array.from({ length: 17 }, (_, n) => `d${n}`), check: 'make' });
  const decision = goal.decide();
  const terms = [...leavesOf({ ...project(decision), contract_capsule: undefined })];

  assert.ok(terms.length > 50);
  for (const path of terms) {
    const body = structuredClone(project(decision));
    const parent = path.slice(0, -1).reduce((inner, key) => inner[key], body);
    if (Array.isArray(parent)) parent.splice(path.at(-1), 1);
    else delete parent[path.at(-1)];
    const { ok, action_signature, boundary } = envelopeOf(decision, body);
    assert.equal([ok, action_signature.matches, boundary], [false, false, undefined], path.join());
  }
  assert.is(envelopeOf({ ...decision, embargo: 'until May' }).action_signature.matches, false);
});

test('no envelope claims a match while a constraint that the user gave is missing', () => {
  const unit = fc.constantFrom(...'不要删除生产数据库里的用户记录ab"😀');
  const text = (maxLength) => fc.string({ unit, minLength: 1, maxLength, size: 'max' });
  const list = (item, maxLength) => fc.array(item, { maxLength, size: 'max' });
  const given = fc.record({
    objective: text(200),
    action: text(600),
    guards: list(text(120), 14),
    reads: list(text(20), 8),
    stop: text(400),
    check: text(100),
    name: text(4),
    scopes: fc.integer({ min: 0, max: 600 }),
    lastTurn: text(1000),
  });
  const seen = { fitted: 0, withHundreds: 0, fellBack: 0 };

  // The oracle is what the user typed, looked for in the text that the agent would get.
  const property = fc.property(given, ({ objective, action, guards, reads, stop, ...rest }) => {
    const write_scope = Array.from({ length: rest.scopes }, (_, n) => `${rest.name}/${n}`);
    const goal = new TestGoal({ objective, guards, required_reads: reads, stop_condition: stop });
    goal.add(action, { write_scope, check: rest.check });
    goal.turn('progress', { summary: rest.lastTurn });
    const envelope = envelopeOf(goal.decide());
    const { task } = goal.begin();
    const told = JSON.parse(task);

    assert.ok(bytesOf(envelope) <= BUDGET);
    assert.is(envelope.compaction.envelope_json_bytes, bytesOf(envelope));
    assert.equal(told.boundary.write_scope, write_scope);
    assert.equal(told.boundary.guards, guards);
    assert.equal(told.required_reads, reads);
    assert.equal(
      [
        told.objective,
        told.action.primary_action,
        told.boundary.stop_condition,
        told.writeback.check,
      ],
      [objective, action, stop, rest.check],
    );
    if (envelope.action_signature.matches) {
      assert.is(task, JSON.stringify(envelope));
      seen.fitted++;
      if (rest.scopes >= 200) seen.withHundreds++;
    } else {
      assert.equal([envelope.ok, envelope.action, told.diagnostics], [false, undefined, undefined]);
      assert.ok(envelope.compaction.required_bytes > BUDGET);
      seen.fellBack++;
    }
  });
  fc.assert(property, { seed: 6, numRuns: 80 });
  assert.ok(Math.min(...Object.values(seen)) >= 5, JSON.stringify(seen));
});

test.run();
