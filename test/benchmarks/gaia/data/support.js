import * as assert from 'uvu/assert';

export const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`;

export function row(id, fields) {
  const Question = `What is ${id}?`;
  return { task_id: id, Question, Level: 1, 'Final answer': '42', file_name: '', ...fields };
}

export function jsonl(...rows) {
  return rows.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');
}

/** The message of the error, of class `name`, that `action` must end in. */
export async function failure(action, name = 'InputError') {
  let thrown;
  try {
    await action();
  } catch (error) {
    thrown = error;
  }
  assert.ok(thrown, 'it should have failed');
  assert.is(thrown.name, name, thrown.stack);
  return thrown.message;
}
