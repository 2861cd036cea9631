import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { webTools } from '../../../../dist/agent/tools/web/index.js';
import {
  explainLinks,
  followLink,
  noteLinks,
  shortenLinks,
} from '../../../../dist/agent/tools/web/links.js';
import { withServer } from '../../../support/server.js';
import { agentWith } from '../support.js';
import { page, send } from './support.js';

const TOOLS = webTools({ allowHosts: ['127.0.0.1'], search: [] });
const NAMES = ['Tide_(sea)', 'Ollagüe', ...'ABCDEFGH'];
const LIST = page(NAMES.map((name) => `<p>See <a href="/wiki/${name}">${name}</a>.</p>`).join(''));

const knowing = (...texts) => ({ earlierTexts: () => texts });
const markdownOf = (targets) => targets.map((target) => `[a](${target})`).join(' ');
const targetsIn = (text) => [...text.matchAll(/\]\((\S+)\)/g)].map(([, target]) => target);

function shown(targets, address, history) {
  const short = shortenLinks(markdownOf(targets), address);
  return noteLinks(short.text, short, history);
}

function withSite(name, use) {
  return withServer(({ url }, response) => {
    if (url === '/wiki/List') return send(response, 'text/html; charset=utf-8', LIST);
    send(response, 'text/plain', `${name} ${url}`);
  }, use);
}

test('a short link leads to the site that showed it, even if another has the same path', () =>
  withSite('first', (first) =>
    withSite('second', async (second) => {
      const results = [];
      const { call } = agentWith(TOOLS, { earlierTexts: () => results });
      const fetchUrl = (url) => call('fetch_url', { url });
      assert.match(await fetchUrl('./A'), 'not a link of a page that you have read');

      const together = await Promise.all([first, second].map((at) => fetchUrl(`${at}/wiki/List`)));
      results.push(together[0]);
      assert.equal(targetsIn(results[0]).slice(0, 2), ['./Tide_(sea)', './Ollagüe']);
      assert.is(await fetchUrl('./Z?page=2'), 'first /wiki/Z?page=2');
      results.push(await fetchUrl(`${second}/wiki/List`));
      assert.is(await fetchUrl(targetsIn(results[1])[0]), 'second /wiki/Tide_(sea)');
      assert.is(await fetchUrl('./Ollagüe'), 'first /wiki/Ollag%C3%BCe');

      results.push(together[1]);
      assert.match(await fetchUrl('./A'), `may mean ${second}/wiki/A, ${first}/wiki/A.`);
    }),
  ));

test('every link that is shown leads where it did, from any page and for any agent', () => {
  const part = fc.constantFrom('a', 'b/', '/', '(c)', 'é', '%20', '%2F', ':', '?q=1', '#x', '.');
  const address = fc
    .tuple(
      fc.constantFrom('https://one.test/', 'https://two.test/w/'),
      fc.array(part, { maxLength: 8 }),
    )
    .map(([site, parts]) => new URL(site + parts.join('')).href);
  const links = fc.array(address, { minLength: 10, maxLength: 30 });
  const pages = fc.array(fc.tuple(address, links), { minLength: 1, maxLength: 3 });
  const property = fc.property(pages, (visited) => {
    const results = [];
    for (const [url, targets] of visited) {
      results.push(shown(targets, url.replace(/#.*/, ''), knowing(...results)));
    }
    const history = knowing(...results);
    const followed = results.map((text) => targetsIn(text).map((one) => followLink(one, history)));
    const addresses = followed.flat().map((one) => new URL(one).href);
    assert.equal(
      addresses,
      visited.flatMap(([, targets]) => targets),
    );
    const [target] = targetsIn(results[0]);
    const handed = explainLinks(`Read ${target} now.`, history);
    assert.is(followLink(target, knowing(handed)), followed[0][0]);
  });
  fc.assert(property, { seed: 15, numRuns: 100 });
});

test('many long addresses are abbreviated, and what they stand for is kept aside', () => {
  const addressOf = (at) =>
    `https://www.site${at}.test/${'long/'.repeat(9)}${at ? 'a.html' : 'b.pdf'}`;
  const addresses = Array.from({ length: 20 }, (_, at) => addressOf(at));
  const kept = [];
  const context = { earlierTexts: () => kept, keepAside: (aside) => kept.push(aside) };
  const targets = targetsIn(shown(addresses, 'https://list.test/', context));

  assert.match(targets.join(' '), /^~\w{5}\/site0.test\/b.pdf ~\w{5}\/site1.test ~/);
  assert.equal(
    targets.map((target) => followLink(target, context)),
    addresses,
  );
  assert.match(explainLinks(`(See ${targets[1]}).`, context), addresses[1]);
  assert.equal(targetsIn(shown(addresses.slice(1), 'https://list.test/')), addresses.slice(1));
});

test("a mirror's links are shortened too, and code is left alone", () => {
  const targets = NAMES.map((name) => `https://en.wiki.test/wiki/List#${name}`).slice(2);
  const code = `\`\`\`\n[a](${targets[0]})\n\`\`\`\n\`[a](${targets[0]})\``;
  const { text, base } = shortenLinks(`${code}\n${markdownOf(targets)}`, 'https://mirror.test/');

  assert.is(base, 'https://en.wiki.test/wiki/List');
  assert.ok(text.startsWith(`${code}\n[a](#A) [a](#B)`));
});

test.run();
