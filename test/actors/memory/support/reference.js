import fc from 'fast-check';
import * as assert from 'uvu/assert';

/** One name is the start of another, and two differ only in case. */
const USERS = ['ann', 'ann/2', 'Ann'];

/** What a memory must do, for facts whose text follows from their fields. */
class Reference {
  records = [];
  sessions = new Map();
  threshold = 0.5;

  valuesOf({ entity, attribute }) {
    const isRival = (other) => other.entity === entity && other.attribute === attribute;
    return this.records.filter((other) => other.status === 'active' && isRival(other));
  }

  admit(record) {
    const values = this.valuesOf(record);
    const same = values.filter(({ value }) => value === record.value);
    const named = this.records.find(({ id }) => id && id === record.replaces);
    const target = named?.status === 'active' ? [named] : [];
    if (same[0]?.isDenied === record.isDenied && target.every((other) => other === same[0])) {
      record.status = 'superseded';
      return 'duplicate';
    }
    const isNamedHere = named?.entity === record.entity && named.attribute === record.attribute;
    const keepsOthers = record.adds || same.length > 0 || isNamedHere;
    const replaced = [...target, ...(keepsOthers ? same : values.toReversed())];
    for (const old of replaced) old.status = 'superseded';
    Object.assign(record, { status: 'active', version: (replaced[0]?.version ?? -1) + 1 });
    if (!this.records.includes(record)) this.records.push(record);
    return replaced.length > 0 ? 'updated' : 'inserted';
  }

  write({ trusted, importance, ...record }) {
    if (trusted && importance >= this.threshold) return this.admit(record);
    const waits = (other) =>
      other.status === 'quarantined' &&
      textOf(other) === textOf(record) &&
      other.adds === record.adds &&
      other.replaces === record.replaces;
    if (!this.records.some(waits)) {
      this.records.push({ ...record, status: 'quarantined', version: 0 });
    }
    return 'quarantined';
  }

  approve(record) {
    return record.status === 'quarantined' ? this.admit(record) : 'not_quarantined';
  }

  correct(record, value) {
    if (record.status !== 'active') return 'not_active';
    const twin = this.valuesOf(record).find((other) => other !== record && other.value === value);
    if (twin) twin.status = 'superseded';
    this.records.push({ ...record, value, version: record.version + 1, id: undefined });
    record.status = 'superseded';
    return 'updated';
  }

  retract(record, scope) {
    const isNamed = (other) =>
      other === record || (scope === 'origin' && other.origin === record.origin);
    const changed = this.records.filter((other) => isNamed(other) && other.status !== 'retracted');
    for (const other of changed) other.status = 'retracted';
    return changed.length;
  }

  session(action, name) {
    const { records, threshold, sessions } = this;
    if (action === 'save') sessions.set(name, structuredClone({ records, threshold }));
    else if (action === 'reset') Object.assign(this, { records: [], threshold: 0.5 });
    else if (!sessions.has(name)) return 'not_found';
    else if (action === 'load') Object.assign(this, structuredClone(sessions.get(name)));
    else sessions.delete(name);
    return action;
  }
}

const textOf = ({ entity, attribute, value, isDenied }) =>
  `The ${attribute} of ${entity} is ${isDenied ? 'not ' : ''}${value}.`;
const oneOf = fc.constantFrom;

const operations = fc.record({
  user: oneOf(...USERS),
  roll: fc.noBias(fc.nat(99)),
  pick: fc.noBias(fc.nat(999)),
  fact: fc.record({
    entity: oneOf('Orion', 'Vega'),
    attribute: oneOf('colour', 'harbour'),
    value: oneOf('amber', 'cobalt', 'teal'),
    adds: fc.boolean(),
    isDenied: oneOf(false, false, true),
    origin: oneOf('t1', 't10', 't2', 't3', 't4'),
    trusted: oneOf(true, true, true, false),
    importance: oneOf(0.9, 0.9, 0.6, 0.3),
  }),
  scope: oneOf('record', 'origin'),
  action: oneOf('save', 'save', 'load', 'load', 'delete', 'reset'),
  name: oneOf('a', 'a', 'a', 'ab'),
});

const outcomeOf = (promise) =>
  promise.then(
    (reply) => reply.action ?? reply.retracted,
    (error) => error.code ?? Promise.reject(error),
  );

/** Returns what the memory did, and what the reference did. */
async function apply({ roll, pick, fact, scope, action, name }, memory, reference, foreign) {
  const record = reference.records.slice(-6)[pick % Math.min(6, reference.records.length)];
  const record_id = record?.id;
  const { value } = fact;
  if (roll < 40 || !record) {
    const placed = { ...fact, replaces: roll < 8 ? record_id : undefined };
    return [memory.write({ ...placed, text: textOf(fact) }), reference.write(placed)];
  }
  if (roll < 52) return [memory.approve({ record_id }), reference.approve(record)];
  if (roll < 64) return [memory.correct({ record_id, value }), reference.correct(record, value)];
  if (roll < 74) return [memory.retract({ record_id, scope }), reference.retract(record, scope)];
  if (roll < 78 && foreign) return [memory.retract({ record_id: foreign.id, scope }), 'not_found'];
  if (roll < 97) return [memory.session({ action, name }), reference.session(action, name)];
  reference.threshold = pick % 2 ? 0.2 : 0.7;
  return [memory.configure({ write_threshold: reference.threshold }), undefined];
}

async function compare(memory, { records }, where) {
  const stored = (await memory.export()).records;
  // A new record's id is the memory's to choose, once.
  records.forEach((record, slot) => (record.id ??= stored[slot]?.record_id));
  assert.equal(
    stored.map((r) => [r.record_id, r.text, r.value, r.status, r.version, r.origin]),
    records.map((r) => [r.id, textOf(r), r.value, r.status, r.version, r.origin]),
    where,
  );
  const { records: waiting } = await memory.records({ status: 'quarantined' });
  assert.equal(
    waiting.map(({ record_id }) => record_id),
    stored.filter(({ status }) => status === 'quarantined').map(({ record_id }) => record_id),
    where,
  );
  const found = (await memory.search({ query: 'colour of Orion', top_k: 100 })).records;
  assert.equal(
    found.map(({ record_id }) => record_id).sort(),
    records
      .filter(({ status }) => status === 'active')
      .map(({ id }) => id)
      .sort(),
    where,
  );
}

/** Each step goes to one of `commands.all`, and `commands.restart` is called `restarts` times. */
export async function runAgainstReference(commands, { seed, steps, restarts }) {
  const references = new Map(USERS.map((user) => [user, new Reference()]));
  const outcomes = new Set();
  for (const [step, operation] of fc.sample(operations, { seed, numRuns: steps }).entries()) {
    const where = `seed ${seed}, step ${step}: ${JSON.stringify(operation)}`;
    const { user, pick } = operation;
    if ((step + 1) % Math.ceil(steps / (restarts + 0.5)) === 0) await commands.restart();
    const [writer, reader] = [pick, step].map((n) => commands.all[n % commands.all.length]);
    if (step % 50 === 29) {
      await writer.deleteUser(user);
      references.set(user, new Reference());
    }
    const reference = references.get(user);
    const foreign = references.get(USERS.find((other) => other !== user)).records[0];
    const [reply, expected] = await apply(operation, writer.memoryOf(user), reference, foreign);
    assert.is(await outcomeOf(reply), expected, where);
    outcomes.add(expected);
    await compare(reader.memoryOf(user), reference, where);
  }
  for (const [user, reference] of references) {
    const memory = commands.all[0].memoryOf(user);
    await compare(memory, reference, `seed ${seed}, at the end`);
    assert.equal((await memory.audit()).issues, []);
  }
  return outcomes;
}
