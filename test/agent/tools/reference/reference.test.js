import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { periodOf } from '../../../../dist/agent/tools/dates.js';
import { referenceTools } from '../../../../dist/agent/tools/reference/index.js';
import { referenceSettings } from '../../../../dist/agent/tools/reference/settings.js';
import { sendJson, withServer } from '../../../support/server.js';
import { agentWith } from '../support.js';

const LEAK = `"Level": 1, "Final answer": "seventeen"`;

/** `answer` gives a value to send as JSON, or else `[status, text, headers]`. */
function withService(answer, use) {
  const requests = [];
  const serve = (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url, 'http://service');
    const asked = {
      path,
      agent: request.headers['user-agent'],
      ...Object.fromEntries(searchParams),
    };
    requests.push(asked);
    const reply = answer(asked, requests.length);
    if (Array.isArray(reply)) response.writeHead(reply[0], reply[2]).end(reply[1]);
    else sendJson(response, 200, reply);
  };
  return withServer(serve, (url) => {
    const urls = { wikipedia: `${url}/{language}`, wayback: url, arxiv: url, crossref: url };
    // Each is a process of its own, as far as the limits go.
    const newAgent = () => agentWith(referenceTools(referenceSettings(urls, 'ada@example.org')));
    return use({ ...newAgent(), newAgent, requests });
  });
}

const revisionsOf = (revisions, more) => ({
  query: { pages: [{ title: 'Tide', revisions }] },
  ...more,
});

test('an article is read as of a date, a page at a time, with its infobox', () => {
  const text =
    '<table class="infobox"><tr><th>Period</th><td>12 h</td></tr><tr><th>Cause</th><td>Moon</td></tr></table>' +
    `<p>The <a href="/wiki/Sea">sea</a> rises. ${'More. '.repeat(1500)}The end.</p><div class="navbox">Menu</div>`;
  const answer = ({ action }) =>
    action === 'query'
      ? revisionsOf([{ revid: 7, timestamp: '2020-02-11T10:00:00Z' }])
      : { parse: { title: 'Tide', text } };
  return withService(answer, async ({ call, requests }) => {
    const args = { action: 'read', query: 'tide', date: '2020-02', language: 'DE' };

    const first = await call('wikipedia', args);
    const second = await call('wikipedia', { ...args, offset: 8000 });

    assert.match(
      first,
      /oldid=7\nThe revision of 2020-02-11[^]*Period.*12 h[^]*The sea rises[^]*offset=8000/,
    );
    assert.match(second, /The end\.$/);
    assert.equal(
      requests.map(({ path, rvstart, oldid }) => [path, rvstart ?? oldid]),
      [
        ['/de/w/api.php', '2020-02-29T23:59:59Z'],
        ['/de/w/api.php', '7'],
      ],
    );
    assert.match(requests[0].agent, '(ada@example.org)');
  });
});

test("an article's revisions are counted across the service's pages", () => {
  const edit = (revid) => ({
    revid,
    timestamp: `2019-01-0${revid}T00:00:00Z`,
    user: 'Ada',
    comment: 'a\nb',
  });
  const answer = ({ rvcontinue }) =>
    rvcontinue
      ? revisionsOf([edit(1)])
      : revisionsOf([edit(3), edit(2)], { continue: { rvcontinue: 'next' } });
  return withService(answer, async ({ call, requests }) => {
    const query = 'https://fr.wikipedia.org/wiki/Mar%C3%A9e_haute';

    const lines = (await call('wikipedia', { action: 'history', query, since: 2019 })).split('\n');

    assert.match(lines[0], /has 3 revisions from 2019-01-01.*oldest is of 2019-01-01/);
    assert.is(lines[3], '2019-01-01T00:00:00Z | id 1 | Ada | a b');
    assert.equal([requests[1].path, requests[1].titles], ['/fr/w/api.php', 'Marée haute']);
  });
});

test("Wikipedia's search gives plain snippets, and its errors inside a 200 are errors", () => {
  const search = [{ title: 'Tide', snippet: '<span class="searchmatch">Ebb</span> &amp; flow' }];
  const answer = ({ list, prop, page }) => {
    if (list) return { query: { searchinfo: { totalhits: 31 }, search } };
    if (page === 'Leak') return { parse: { title: page, wikitext: LEAK } };
    return prop === 'revisions' ? revisionsOf([]) : { error: { code: 'missingtitle' } };
  };
  return withService(answer, async ({ call, requests, warnings }) => {
    const ask = (action, more) => call('wikipedia', { action, query: 'ebb', ...more });

    assert.is(
      await ask('search'),
      '31 results. Showing 1-1. For more, use offset=1.\n\n1. Tide\nEbb & flow',
    );
    assert.match(await ask('read'), 'no article with that title');
    assert.match(await ask('read', { date: '1999' }), 'did not exist yet');
    assert.match(await ask('source', { query: 'Leak' }), 'Blocked');
    assert.match(await ask('read', { language: 'other.example/' }), 'not a language code');
    assert.match(await ask('read', { date: '2021-02-30' }), 'not a date');
    assert.equal([requests.length, warnings.length], [4, 1]);
  });
});

test('a day is one period in any spelling', () => {
  const days = fc.date({
    min: new Date('1000-01-01'),
    max: new Date('2999-01-01'),
    noInvalidDate: true,
  });
  const property = fc.property(days, fc.constantFrom('-', '/', '.', ''), (date, mark) => {
    const day = date.toISOString().slice(0, 10);
    assert.equal(periodOf(day.replaceAll('-', mark)), {
      first: `${day}T00:00:00Z`,
      last: `${day}T23:59:59Z`,
    });
  });
  fc.assert(property, { seed: 1 });
});

test('a date is read as people write it, and refused where its meaning is in doubt', () => {
  const same = [
    ['2021-06', 'June 2021', 'jun. 2021', '2021年6月'],
    ['2021-09-03', 'September 3, 2021', '3rd of Sept 2021', '2021年9月3日'],
    ['2021-07-01T01:30:00', '2021-06-30T23:30:00.000-02:00', '2021-07-01 01:30:00 UTC'],
  ];
  for (const [plain, ...others] of same) {
    for (const other of others) assert.equal(periodOf(other), periodOf(plain), other);
  }
  for (const text of ['03/04/2021', 'Spring 2021', '31 June 2021', '2021-00']) {
    assert.throws(() => periodOf(text), /not a date/);
  }
});

test("a revision's URL gives that revision, and not today's", () =>
  withService(
    () => ({ parse: { title: 'Tide', wikitext: 'Old.' } }),
    async ({ call, requests }) => {
      for (const path of ['wiki/Tide?oldid=7', 'w/index.php?title=Tide&oldid=7']) {
        const query = `https://en.wikipedia.org/${path}`;
        assert.match(await call('wikipedia', { action: 'source', query }), 'Tide?oldid=7');
        assert.is(requests.at(-1).oldid, '7');
      }
    },
  ));

test('a copy that the index fails to list is still found, also from its own URL', () => {
  const copy = '/web/20190304050607id_/https://menu.example/';
  const answer = ({ path, url }) => {
    if (url) return { archived_snapshots: {} };
    if (path === copy) return [200, 'Soup.', { 'content-type': 'text/plain' }];
    return path.startsWith('/web/2019') ? [302, '', { location: copy }] : [404, ''];
  };
  return withService(answer, async ({ call }) => {
    const url = 'https://web.archive.org/web/2019/https://menu.example/';
    assert.match(await call('wayback', { url }), /taken at 2019-03-04T05:06:07Z\.\]\s+Soup/);
    assert.match(await call('wayback', { url: 'lost.example' }), 'has no copy');
  });
});

test('the archive is read while its index refuses, and the index is then left alone', () => {
  const answer = ({ path, url }) => {
    if (url) return [429, '', { 'retry-after': '300' }];
    if (path.includes('20190304')) return [200, 'Soup.', { 'content-type': 'text/plain' }];
    return [302, '', { location: '/web/20190304050607id_/https://menu.example/' }];
  };
  return withService(answer, async ({ call, requests }) => {
    for (const date of ['2018', '2019']) {
      assert.match(await call('wayback', { url: 'menu.example', date }), /2019-03-04.*Soup/s);
    }
    assert.is(requests.filter(({ url }) => url).length, 1);
  });
});

test('an archived page comes with the date of the copy that was really read', () => {
  const answer = ({ path, url }) => {
    if (url) return { archived_snapshots: { closest: { timestamp: '20200101000000' } } };
    if (path.endsWith('/leak')) return [200, LEAK, { 'content-type': 'text/plain' }];
    if (path.includes('2020')) {
      return [302, '', { location: '/web/20210304050607id_/https://menu.example/new' }];
    }
    return [200, '<p>Soup, and <a href="/pie">pie</a>.</p>', { 'content-type': 'text/html' }];
  };
  return withService(answer, async ({ call, requests, warnings }) => {
    const text = await call('wayback', { url: 'menu.example', date: '2020-01-01' });

    assert.match(text, 'https://menu.example/new taken at 2021-03-04T05:06:07Z, AFTER the date');
    assert.match(text, '[pie](https://menu.example/pie)');
    assert.is(requests[0].timestamp, '20200101115959');
    assert.match(await call('wayback', { url: 'menu.example/leak' }), 'Blocked');
    assert.match(await call('wayback', { url: 'files.example/gaia/metadata.jsonl' }), 'Blocked');
    assert.is(warnings.length, 2);
  });
});

const feed = (...entries) =>
  `<feed xmlns="http://www.w3.org/2005/Atom"><opensearch:totalResults>12</opensearch:totalResults>${entries.join('')}</feed>`;
const entry = (id, summary) =>
  `<entry><id>http://arxiv.org/${id}</id><title>On\n  Tides</title><summary>${summary}</summary><published>2016-08-11T00:00:00Z</published>` +
  '<author><name>Ada L&#233;e</name></author><category term="physics.ao-ph"/></entry>';

test('arXiv is asked for all of the words within the dates, or for an id', () => {
  const answer = ({ id_list }) =>
    id_list
      ? [400, feed(entry('api/errors#id', 'incorrect id'))]
      : [200, feed(entry('abs/1608.00001v1', 'Ebb.'), entry('abs/2', LEAK))];
  return withService(answer, async ({ call, newAgent, requests, warnings }) => {
    const text = await call('arxiv_search', {
      query: 'tides of "the Moon" OR Sun',
      from: '2016-08',
      to: 2016,
    });
    const refusal = await newAgent().call('arxiv_search', {
      query: 'https://arxiv.org/pdf/1608.99999v2.pdf',
    });

    assert.is(
      requests[0].search_query,
      '(all:tides AND all:"the Moon" OR all:Sun) AND submittedDate:[201608010000 TO 201612312359]',
    );
    assert.match(
      text,
      /^12 results[^]*1\. On Tides\n.*pdf\/1608.00001v1\)\nAda Lée\nSubmitted 2016-08-11 \| physics.ao-ph\nEbb/,
    );
    assert.equal([text.includes('seventeen'), warnings.length], [false, 1]);
    assert.equal(
      [requests[1].id_list, refusal],
      ['1608.99999v2', 'Error: arXiv refused the query: incorrect id'],
    );
  });
});

const WORK = {
  DOI: '10.1000/a#1',
  title: ['On <i>Tides</i>'],
  author: [{ given: 'Ada', family: 'Lee' }],
  issued: { 'date-parts': [[null]] },
};

test("Crossref counts a journal's articles, and says when a total is no count", () => {
  const answer = ({ path, rows }) => ({
    message:
      path === '/works' ? { 'total-results': 1002, items: rows === '0' ? [] : [WORK] } : WORK,
  });
  return withService(answer, async ({ call, requests }) => {
    const filters = {
      journal: '1234567x',
      type: 'Journal article',
      from: '2020',
      to: '2020',
      max_results: 0,
    };

    assert.match(await call('crossref_search', filters), /^1002 results\. The type/);
    assert.match(await call('crossref_search', { query: 'tides' }), 'For a true count');
    assert.is(
      await call('crossref_search', { query: 'doi:10.1000/a#1' }),
      'On Tides\nhttps://doi.org/10.1000/a#1\nAda Lee',
    );
    assert.match(await call('crossref_search', { journal: 'Ebb,type:book' }), 'give the ISSN');

    assert.is(
      requests[0].filter,
      'issn:1234-567X,type:journal-article,from-pub-date:2020-01-01,until-pub-date:2020-12-31',
    );
    assert.equal(
      [requests[0].mailto, requests[2].path],
      ['ada@example.org', '/works/10.1000%2Fa%231'],
    );
  });
});

test('a service is asked again after a short pause, and left alone during a long one', async () => {
  const found = JSON.stringify({ message: { 'total-results': 0 } });
  const pauses = [
    [429, '', { 'retry-after': '300' }],
    [200, found, { 'x-rate-limit-limit': '1', 'x-rate-limit-interval': '300s' }],
  ];
  for (const pause of pauses) {
    const answer = (_, count) => (count === 1 ? [503, '', { 'retry-after': '0' }] : pause);
    await withService(answer, async ({ call, requests }) => {
      await call('crossref_search', { query: 'tides' });

      assert.match(await call('crossref_search', { query: 'ebb' }), 'rate limit of Crossref');
      assert.is(requests.length, 2);
    });
  }
});

test.run();
