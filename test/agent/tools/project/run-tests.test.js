import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withDesk } from './support.js';

const withScript = (test) => ({ 'package.json': `\uFEFF${JSON.stringify({ scripts: { test } })}` });

test('the framework is detected, and the user is asked about its exact command', async () => {
  const cases = [
    [{ 'tests/test_a.py': '' }, {}, 'python3 -m pytest -q'],
    [{ 'pytest.ini': '' }, { target: 'a; b', verbose: true }, "python3 -m pytest -v -k 'a; b'"],
    [withScript('jest'), { target: 'adds' }, 'npm test -- -t adds'],
    [withScript('node --test'), { verbose: true }, 'npm test'],
    [withScript('jest'), { target: 'a.py::b' }, 'python3 -m pytest -q a.py::b'],
    [{ 'jest.config.js': '' }, { target: 'a.test.js' }, 'npx --no-install jest a.test.js'],
    [{ 'go.mod': '' }, { target: 'db/a_test.go' }, 'go test ./db'],
    [{ 'go.mod': '', '.git': '', 'db/a': '' }, { working_dir: 'db' }, 'go test ./...'],
    [{ 'Cargo.toml': '' }, { target: 'tests/io.rs' }, 'cargo test --quiet --test io'],
    [{ 'Cargo.toml': '' }, { framework: 'Go' }, 'go test ./...'],
  ];
  for (const [files, args, command] of cases) {
    await withDesk(files, async (desk) => {
      desk.machine.environment = {};
      desk.meanwhile = () => assert.unreachable('Denied');
      await desk.call('run_tests', args);
      assert.is(desk.asked[0].action, command);
    });
  }
});

test('what runs is what was approved, and failing tests are a failing program', () =>
  withDesk({ 'go.mod': '' }, async (desk) => {
    desk.write({ '../bin/go': '#!/bin/sh\necho "$CI" "$@"; exit 1' }, 0o755);
    desk.machine.environment = { PATH: desk.path('../bin') };
    desk.meanwhile = () => desk.write({ 'Cargo.toml': '' });

    const result = await desk.result('run_tests', { target: '$(a)' });

    const text =
      "$ go test -run '$(a)' ./...\nThe command exited with status 1.\ntrue test -run $(a) ./...";
    assert.equal(result, { outcome: 'program-failed', text });
  }));

test('with no tests, or an option for a target, nothing is asked', () =>
  withDesk(withScript('echo "Error: no test specified"'), async (desk) => {
    assert.match(await desk.call('run_tests'), /^Error: No tests/);
    assert.match(await desk.call('run_tests', { target: '--basetemp=.' }), 'cannot be an option');
    assert.equal(desk.asked, []);
  }));

test.run();
