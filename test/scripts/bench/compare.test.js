import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { comparePages } from '../../../dist/scripts/bench/pages/compare.js';
import { f1, scorePage, sum } from '../../../dist/scripts/bench/pages/score.js';
import { sharedPath, testWithShared } from '../../support/shared.js';

test('a score counts missed text, boilerplate, rows and links, and sees through marks', () => {
  const score = scorePage('A **bold** [word](https://site.test/a_(b)) here\nMenu\n| y | x |', {
    with: ['A bold word here', 'absent'],
    without: ['Menu', 'Footer'],
    rows: [
      ['y', 'x'],
      ['x', 'y'],
    ],
    minTableRows: 2,
    links: ['https://site.test/a_(b)', 'https://site.test/c'],
  });
  assert.equal(score.unmet, ['2 table rows', 'x | y', 'https://site.test/c']);
  assert.is(f1(score), 0.5);
});

testWithShared(test, 'data/pages')(
  'on saved pages, extraction is as good as Readability and keeps tables and links',
  async () => {
    const pages = await comparePages(sharedPath('data/pages'));
    const lilith = sum(pages.map((page) => page.lilith));
    assert.ok(f1(lilith) >= f1(sum(pages.map((page) => page.readability))));
    assert.equal(lilith.unmet, []);
  },
);

test.run();
