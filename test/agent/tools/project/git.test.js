import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withRig } from './support.js';

const FILES = { 'a.txt': 'one\n', 'sub/b.txt': 'one\n', '.env': 'KEY=old\n' };
const COMMITTED = 'git show --format= --name-only -z HEAD | tr "\\0" " "';

function withRepository(use) {
  return withRig(FILES, (rig) => {
    rig.sh('git init -q -b main --template=; git add -A; git commit -qm First');
    rig.write({ 'a.txt': 'two\n', 'sub/b.txt': 'two\n' });
    return use(rig);
  });
}

test('a folder that is in no repository, or has no commit, says so', () =>
  withRig({ a: '' }, async (rig) => {
    assert.match(await rig.call('git_status'), 'not in a Git repository');
    rig.sh('git init -q -b main');
    assert.match(await rig.call('git_log'), 'no commits');
    assert.match(await rig.call('git_commit', { message: 'First' }), '1 file changed');
  }));

test('status, diff and log ask nothing, and a diff shows no keys unless it is asked for them', () =>
  withRepository(async (rig) => {
    rig.sh('touch -t 202001010000 .env');
    assert.not.match(await rig.call('git_diff'), '.env');
    rig.write({ '.env': 'KEY=new\n', '数据.txt': '' });
    rig.sh('git add a.txt');

    assert.is(
      await rig.call('git_status'),
      '## main\n M .env\nM  a.txt\n M sub/b.txt\n?? 数据.txt',
    );
    assert.match(
      await rig.call('git_log', { n: 1, oneline: false }),
      /Author: Ada.*\n.*\n\n {4}First/,
    );
    assert.match(await rig.call('git_diff', { staged: true }), /a\.txt[^]*-one\n\+two$/);
    const diff = await rig.call('git_diff');
    assert.match(diff, /may hold keys: \.env[^]*sub\/b\.txt/);
    assert.not.match(diff, 'KEY=');
    assert.equal(rig.asked, []);

    assert.match(await rig.call('git_diff', { file_path: '.env' }), '+KEY=new');
    assert.is(rig.asked[0].reason, 'It may hold keys.');
  }));

test('reading a repository starts none of the programs that its settings name', () =>
  withRepository(async (rig) => {
    const trap = rig.path('../trap');
    rig.write({ '../trap': `#!/bin/sh\necho "$0 $*" >> ${trap}.ran\n` }, 0o755);
    rig.write({ '.gitattributes': 'a.txt filter=x diff=x\nb.txt filter=y\n' });
    const settings = [
      ...['core.fsmonitor', 'core.pager', 'diff.external', 'diff.x.textconv', 'diff.x.command'],
      ...['filter.x.clean', 'filter.y.process', 'gpg.program'],
    ];
    rig.sh(`
      git init -q inner; cd inner; echo one > c; git add c; git commit -qm Inner; cd ..
      git add inner; echo two > inner/c; echo '* filter=z' > inner/.gitattributes
      git -C inner config filter.z.clean ${trap}
      signed=$(git cat-file commit HEAD | awk '{ print } /^committer/ {
        print "gpgsig -----BEGIN PGP SIGNATURE-----"; print " -----END PGP SIGNATURE-----" }' |
        git hash-object -t commit -w --stdin)
      git update-ref HEAD $signed
      mkdir .git/hooks bin; cp ${trap} .git/hooks/post-index-change; cp ${trap} bin/git
      git config log.showSignature true; git config format.pretty '%G?'
      git config filter.x.required true; git config diff.submodule diff
      for name in ${settings.join(' ')}; do git config $name ${trap}; done`);
    rig.machine.environment.PATH = `bin:${rig.path('bin')}:${process.env.PATH}`;

    assert.match(await rig.call('git_status'), ' M a.txt');
    assert.match(await rig.call('git_diff'), '+two');
    assert.match(await rig.call('git_diff', { staged: true }), 'Subproject commit');
    assert.match(await rig.call('git_log', { oneline: false }), 'First');
    assert.match(await rig.call('git_branch'), '* main');
    assert.not.ok(existsSync(`${trap}.ran`));

    rig.sh('git diff a.txt || true');
    assert.ok(existsSync(`${trap}.ran`), 'plain Git does start them');
  }));

test('a commit takes names and a message as they are, and only the files named', () =>
  withRepository(async (rig) => {
    rig.write({ '--all': '', '*.txt': '' });
    rig.sh('git add a.txt; rm sub/b.txt');
    const message = "--amend $(touch x) 'so'";

    await rig.call('git_commit', { message, files: ['--all', '*.txt', 'sub'] });

    assert.match(rig.asked[0].action, "-- sub/b.txt '*.txt' --all");
    assert.is(rig.sh('git log --format=%s'), `${message}\nFirst`);
    assert.is(rig.sh(COMMITTED), '*.txt --all sub/b.txt');
    assert.is(rig.sh('git status --short'), 'M  a.txt');
  }));

test('a commit stays within the write scope, and takes no keys unless they are named', () =>
  withRepository(async (rig) => {
    rig.job.writeScope = ['sub'];
    rig.write({ 'sub/.env': 'KEY=1' });
    const commit = (files) => rig.call('git_commit', { message: 'Next', files });

    assert.match(await commit('a.txt'), 'outside the write scope');
    assert.match(await commit(['../elsewhere']), 'outside the folder');
    assert.match(await commit(), /Left out.*a\.txt, sub\/\.env/);
    assert.is(rig.sh(COMMITTED), 'sub/b.txt');
    rig.sh('git add a.txt');
    assert.match(await commit(), /^Error: .*are staged: a\.txt/);
  }));

test('a commit that a hook refuses, or that grew during the wait, is not made', () =>
  withRepository(async (rig) => {
    rig.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho Lint failed >&2; exit 1' }, 0o755);
    const refused = await rig.result('git_commit', { message: 'Next' });
    assert.equal([refused.outcome, refused.text.split('\n')[1]], ['program-failed', 'Lint failed']);

    rig.meanwhile = () => rig.write({ late: '' });
    assert.match(await rig.call('git_commit', { message: 'Next' }), 'than were approved');
    assert.is(rig.sh('git log --format=%s'), 'First');
  }));

test('in a subfolder of a worktree, the tools see and commit only that subfolder', () =>
  withRepository(async (rig) => {
    rig.sh('git worktree add -q -b side ../tree; cd ../tree; echo 3 > a.txt; echo 3 > sub/b.txt');
    rig.job.folder = rig.path('../tree/sub');

    assert.is(await rig.call('git_status'), '## side\n M b.txt');
    assert.equal((await rig.call('git_diff')).match(/^\+\+\+ .*/gm), ['+++ b/b.txt']);
    await rig.call('git_commit', { message: 'Side' });
    assert.is(rig.sh(`cd ../tree; ${COMMITTED}`), 'sub/b.txt');
  }));

test('files that can be written unasked do not stand in for the repository', () =>
  withRepository(async (rig) => {
    const config = '[core]\nrepositoryformatversion = 0\nworktree = .\n';
    rig.write({ 'sub/HEAD': 'ref: refs/heads/other\n', 'sub/config': config });
    rig.write({ 'sub/objects/a': '', 'sub/refs/a': '' });
    rig.job.folder = rig.path('sub');

    assert.match(await rig.call('git_commit', { message: 'Next' }), 'bare repository');
    assert.equal(rig.asked, []);
  }));

test('a change of branch needs approval, and its name is never an option', () =>
  withRepository(async (rig) => {
    const branch = (action, name) => rig.call('git_branch', { action, name });
    assert.match(await branch('create', 'fix/one'), 'fix/one');
    assert.is(rig.asked[0].action, 'git switch --create fix/one');
    assert.match(await branch('switch', '--discard-changes'), 'cannot begin with a dash');
    assert.match(await branch('switch', '@{-1}'), 'not a valid name');
    await branch('switch', 'main');
    assert.is(await branch('list'), '  fix/one\n* main');
    assert.equal(rig.asked, []);
  }));

test.run();
