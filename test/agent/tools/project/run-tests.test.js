import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withRig } from './support.js';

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
    await withRig(files, async (rig) => {
      rig.machine.environment = {};
      rig.meanwhile = () => assert.unreachable('Denied');
      await rig.call('run_tests', args);
      assert.is(rig.asked[0].action, command);
    });
  }
});

test('what runs is what was approved, and failing tests are a failing program', () =>
  withRig({ 'go.mod': '' }, async (rig) => {
    rig.write({ '../bin/go': '#!/bin/sh\necho "$CI" "$@"; exit 1' }, 0o755);
    rig.machine.environment = { PATH: rig.path('../bin') };
    rig.meanwhile = () => rig.write({ 'Cargo.toml': '' });

    const result = await rig.result('run_tests', { target: '$(a)' });

    const text =
      "$ go test -run '$(a)' ./...\nThe command exited with status 1.\ntrue test -run $(a) ./...";
    assert.equal(result, { outcome: 'program-failed', text });
  }));

test('with no tests, or an option for a target, nothing is asked', () =>
  withRig(withScript('echo "Error: no test specified"'), async (rig) => {
    assert.match(await rig.call('run_tests'), /^Error: No tests/);
    assert.match(await rig.call('run_tests', { target: '--basetemp=.' }), 'cannot be an option');
    assert.equal(rig.asked, []);
  }));

test.run();
