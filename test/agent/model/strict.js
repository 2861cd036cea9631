import * as assert from 'uvu/assert';

/** Throws on whatever a strict server is known to refuse. */
export function assertAcceptable({ messages }) {
  const used = new Set();
  const awaited = new Set();
  for (const message of messages) {
    const { content, tool_calls: calls, ...rest } = message;
    if (message.role === 'tool') assert.ok(awaited.delete(message.tool_call_id), 'stray result');
    else assert.is(awaited.size, 0, 'a call has no result');
    assert.ok(content === null ? calls : Array.isArray(content) || content.isWellFormed());
    assert.not(Object.values(rest).includes(null), 'a null field');
    assert.not('refusal' in rest || 'annotations' in rest || 'function_call' in rest);
    if (calls !== undefined) assert.ok(calls.length > 0, 'empty tool_calls');

    for (const call of calls ?? []) {
      assert.is(call.type, 'function');
      assert.match(call.id, /^\S+$/);
      assert.not(used.has(call.id) || 'index' in call);
      assert.match(call.function.name, /^[\w-]{1,64}$/);
      assert.is(Object.getPrototypeOf(JSON.parse(call.function.arguments)), Object.prototype);
      used.add(call.id);
      awaited.add(call.id);
    }
  }
  assert.is(awaited.size, 0, 'a call has no result');
}
