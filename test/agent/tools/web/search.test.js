import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../../../../dist/agent/loop/account.js';
import { LoopGuards } from '../../../../dist/agent/loop/guards.js';
import { ToolRunner } from '../../../../dist/agent/loop/tool-runner.js';
import { TimedOut, withDeadline } from '../../../../dist/agent/loop/deadline.js';
import { Resources } from '../../../../dist/agent/tools/resources.js';
import { Toolbox } from '../../../../dist/agent/tools/toolbox.js';
import { assistantWebTools, webTools } from '../../../../dist/agent/tools/web/index.js';
import { Limiter, NoTurn } from '../../../../dist/agent/tools/web/net/limiter.js';
import { Pacer } from '../../../../dist/agent/tools/web/net/pacer.js';
import { statedRate } from '../../../../dist/agent/tools/web/net/stated-limits.js';
import { fitQuery } from '../../../../dist/agent/tools/web/search/searcher.js';
import { isFairTest } from '../../../../dist/benchmarks/driver/lessons.js';
import { Suspended } from '../../../../dist/runtime/errors.js';
import { withServer } from '../../../support/server.js';
import { failureOf, NEVER, toolOf } from './support.js';

const KEY = 'secret-123';
const URL_OF_HIT = 'https://site.test/a?b=1';
const HIT = { title: 'Tides', url: URL_OF_HIT, content: 'High\nat noon' };
const LISTED = `1. Tides\n${URL_OF_HIT}\nHigh at noon`;

/** Every service gets the loopback server's address, which gives `replies` in turn. */
function withServices(services, replies, use, toolsOf = assistantWebTools) {
  const requests = [];
  const serve = ({ url, headers }, response, body) => {
    const [status, reply, replyHeaders] = replies[requests.length] ?? replies.at(-1);
    requests.push({ url, headers, body: body.toString() });
    response.writeHead(status, replyHeaders);
    response.end(typeof reply === 'string' ? reply : JSON.stringify(reply));
  };
  return withServer(serve, (root) => {
    const search = services.map(({ address = (url) => url, ...rest }) => ({
      ...rest,
      url: address(root),
    }));
    const tool = toolOf('web_search', { search }, toolsOf);
    const warnings = [];
    const warn = (warning) => warnings.push(warning);
    return use(
      (input) => tool({ query: 'tide & moon', ...input }, NEVER, warn),
      requests,
      warnings,
    );
  });
}

function requestOf(service, reply) {
  return withServices([service], [[200, reply]], async (search, requests) => {
    assert.is(await search(), LISTED);
    return requests[0];
  });
}

test('Tavily is asked with a key, or in its keyless mode', async () => {
  const keyed = await requestOf({ provider: 'tavily', key: KEY }, { results: [HIT] });
  assert.is(keyed.headers.authorization, `Bearer ${KEY}`);
  assert.equal(JSON.parse(keyed.body), {
    query: 'tide & moon',
    max_results: 5,
    include_published_date: true,
  });
  const keyless = await requestOf({ provider: 'tavily' }, { results: [HIT] });
  assert.is(keyless.headers.authorization, undefined);
  assert.is(keyless.headers['x-tavily-access-mode'], 'keyless');
});

test('each service is given the filters in its own words, and its dates are kept', async () => {
  const filters = { from: '2021', to: 'June 2021', site: 'https://site.test/', page: 2 };
  const local = { ...filters, language: 'Japanese', country: 'uk', max_results: 1 };
  const q = 'site:site.test tide & moon';
  const dated = { ...HIT, published_date: 'Tue, 01 Jun 2021 23:00:00 GMT' };
  const item = `<div class="web-result"><h2><a href="${URL_OF_HIT}">Tides</a></h2>
    <div class="result__extras"><span>2021-06-01T00:00:00.0000000</span></div></div>`;
  const cases = {
    tavily: [
      { results: [HIT, dated] },
      { query: 'tide & moon', max_results: 2, include_domains: ['site.test'], language: 'ja' },
      { start_date: '2021-01-01', end_date: '2021-06-30', country: 'united kingdom' },
    ],
    brave: [
      { web: { results: [{ ...HIT, page_age: '2021-06-01T09:00:00' }] } },
      { q, offset: '1', freshness: '2021-01-01to2021-06-30', search_lang: 'jp', country: 'GB' },
    ],
    serper: [
      { organic: [{ title: 'Tides', link: URL_OF_HIT, date: 'Jun 1, 2021' }] },
      { q, page: 2, tbs: 'cdr:1,cd_min:01/01/2021,cd_max:06/30/2021', hl: 'ja', gl: 'gb' },
    ],
    searxng: [
      { results: ['2021-07-01', '2021-06-01'].map((day) => ({ ...HIT, publishedDate: day })) },
      { q, pageno: '2', language: 'ja-GB' },
    ],
    duckduckgo: [item + item, { q, df: '2021-01-01..2021-06-30', kl: 'uk-ja' }],
  };
  for (const [provider, [reply, ...parts]] of Object.entries(cases)) {
    await withServices([{ provider, key: KEY }], [[200, reply]], async (search, requests) => {
      const text = await search(local);
      assert.match(text, `2. Tides (2021-06-01)\n${URL_OF_HIT}`, provider);
      assert.is(text.includes('cannot search by date'), provider === 'searxng');
      const [{ url, body }] = requests;
      const form = new URLSearchParams(body || url.split('?')[1]);
      const sent = body.startsWith('{') ? JSON.parse(body) : Object.fromEntries(form);
      assert.equal(sent, Object.assign({ ...sent }, ...parts));
    });
  }
});

test('a page whose results all have other dates points to the next', () => {
  const replies = [[200, { results: [{ ...HIT, publishedDate: '2019-01-01' }] }]];
  return withServices([{ provider: 'searxng' }], replies, async (search) => {
    assert.match(await search({ from: '2021' }), 'have other dates. Try page 2');
  });
});

test('a filter that is wrong, refused or past what a service gives is named', () => {
  const replies = [
    [400, { detail: { error: 'Invalid country' } }],
    [200, { results: [HIT] }],
  ];
  return withServices([{ provider: 'tavily' }], replies, async (search, requests) => {
    assert.match(
      await search({ country: 'AQ', language: 'en' }),
      'without the country.]\n\n1. Tides',
    );
    assert.is(JSON.parse(requests[1].body).language, 'en');
    assert.match(await search({ page: 2 }), 'no more than these first 1 results');
    assert.match(await failureOf(search({ country: 'Atlantis' })), 'not a country code');
    assert.match(await failureOf(search({ language: 'en-US-x' })), 'not a language code');
    assert.match(await failureOf(search({ from: '2022', to: '2021' })), 'later than');
  });
});

test('Brave and Serper are asked in their own ways', async () => {
  const web = { results: [{ ...HIT, description: HIT.content }] };
  const brave = await requestOf({ provider: 'brave', key: KEY }, { web });
  assert.match(brave.url, '/res/v1/web/search?q=tide+%26+moon&count=5');
  assert.is(brave.headers['x-subscription-token'], KEY);
  const organic = [{ title: 'Tides', link: URL_OF_HIT, snippet: HIT.content }];
  const serper = await requestOf({ provider: 'serper', key: KEY }, { organic });
  assert.equal([serper.headers['x-api-key'], serper.body], [KEY, '{"q":"tide & moon"}']);
});

test('SearXNG is found from its root or its endpoint, and behind a password', async () => {
  for (const path of ['/searx', '/searx/', '/searx/search']) {
    const address = (url) => url.replace('//', '//me:p%40ss@') + path;
    const { url, headers } = await requestOf({ provider: 'searxng', address }, { results: [HIT] });
    assert.is(url, '/searx/search?q=tide+%26+moon&format=json');
    assert.is(headers.authorization, `Basic ${btoa('me:p@ss')}`);
  }
});

test("DuckDuckGo's results lose their advertisements and redirects", async () => {
  const html = `<div class="web-result result--ad"><h2><a href="/ad">Buy</a></h2></div>
    <div class="web-result"><h2><a href="/l/?uddg=${encodeURIComponent(URL_OF_HIT)}&amp;r=1">Tides</a>
    </h2><a class="result__snippet">High at <b>noon</b></a></div>`;
  assert.is((await requestOf({ provider: 'duckduckgo' }, html)).body, 'q=tide+%26+moon');
});

test('a block, a spent quota or a bad key is an error that names the cause and hides the key', async () => {
  const engines = [['google', 'CAPTCHA']];
  for (const [provider, status, reply, cause] of [
    ['tavily', 401, { detail: { error: `Bad key ${KEY}` } }, /key was refused.*TAVILY_API_KEY/],
    ['tavily', 432, {}, /quota is spent/],
    ['tavily', 200, { error: { message: 'Daily cap' } }, /Daily cap/],
    ['searxng', 200, { error: 'quota exceeded', results: [] }, /quota exceeded/],
    ['serper', 200, { errors: ['Overloaded'], organic: [] }, /Overloaded/],
    ['tavily', 429, { error: { retry_after_seconds: 3600 } }, /rate limit/],
    ['tavily', 503, '<html>', /service is failing \(HTTP 503\)/],
    ['brave', 422, { error: { code: 'SUBSCRIPTION_TOKEN_INVALID' } }, /key was refused/],
    ['brave', 200, { type: 'ErrorResponse' }, /not a list of results/],
    ['serper', 400, { message: 'Not enough credits' }, /quota is spent/],
    ['searxng', 403, '<html>', /search.formats/],
    ['searxng', 200, { results: [], unresponsive_engines: engines }, /blocked.*CAPTCHA/],
    ['duckduckgo', 202, '<form id="challenge-form"></form>', /bot challenge/],
    ['duckduckgo', 200, '<p>Something else</p>', /may be a block/],
  ]) {
    await withServices([{ provider, key: KEY }], [[status, reply]], async (search, requests) => {
      const message = await failureOf(search());
      assert.match(message, cause);
      assert.not.match(message, KEY);
      assert.is(requests.length, 1);
    });
  }
});

const TAVILY = { provider: 'tavily', key: KEY };
const FOUND = [200, { results: [HIT] }];
const LIMITED = [429, {}, { 'retry-after': '0' }];
const inRun = (services, replies, use) => withServices(services, replies, use, webTools);

test('in a run, a search that no service can serve suspends its task, with each cause and the fix', async () => {
  for (const [replies, cause, reason = 'outage'] of [
    [[LIMITED], /rate limit/],
    [[[429, {}, { 'retry-after': '3600' }]], /rate limit/],
    [[[503, '<html>']], /service is failing/],
    [[[400, { message: 'This API version is retired' }]], /retired/],
    [[[500, {}], FOUND, LIMITED], /rate limit/],
    [[[200, { error: 'Overloaded', results: [] }]], /Overloaded/],
    [[[200, { error: 'quota exceeded', results: [] }]], /quota exceeded/, 'search'],
    [[[432, {}]], /quota is spent/, 'search'],
    [[[429, { code: 'QUOTA_LIMITED' }, { 'retry-after': '3600' }]], /rate limit/, 'search'],
    [[[401, { error: `Bad key ${KEY}` }]], /key was refused/, 'search'],
  ]) {
    await inRun([TAVILY, { provider: 'serper' }], replies, async (search) => {
      const error = await search().catch((reason) => reason);
      assert.instance(error, Suspended);
      assert.is(error.reason, reason, error.message);
      assert.match(error.message, cause);
      assert.match(error.message, /Serper: It needs a key.*or set a service.*SEARXNG_URL/);
      assert.not.match(error.message, KEY);
    });
  }
});

test('in a run, a query that fails at a service which answers new ones is a tool error, and moves no confidence', async () => {
  const probes = new Set();
  for (const status of [400, 403, 500]) {
    const replies = [[status, {}], FOUND, [status, {}]];
    await inRun([{ provider: 'serper' }, TAVILY], replies, async (search, requests, warnings) => {
      assert.match(await failureOf(search()), `HTTP ${status}`);
      const [first, probe, ...rest] = requests.map(({ body }) => JSON.parse(body).query);
      assert.equal([first, ...rest], ['tide & moon', 'tide & moon']);
      probes.add(probe);
      assert.not.ok(isFairTest({ warnings, toolErrors: 1, toolCalls: 5 }));
    });
  }
  assert.ok(probes.size > 1, 'a cache could answer a fixed query');
});

test("a sub-agent's timeout lets a search that has begun find an outage, and starts no other", () => {
  const late = {};
  late.given = new Promise((resolve) => (late.give = resolve));
  const serve = async (_, response) => response.writeHead(await late.given).end();
  return withServer(serve, async (url) => {
    const toolbox = new Toolbox(webTools({ allowHosts: [], search: [{ ...TAVILY, url }] }));
    let msLeft = 1;
    const step = withDeadline(
      async (name, effect, action) => action(NEVER),
      () => msLeft,
    );
    const runner = new ToolRunner({
      ...{ step, toolbox, maxCalls: 9, askFor() {}, resources: new Resources() },
      ...{ guards: new LoopGuards(() => true), account: new Account() },
    });
    const search = (query) => {
      const call = { id: query, name: 'web_search', arguments: JSON.stringify({ query }) };
      return runner.run(query, [call]).catch((error) => error);
    };

    const hanging = search('tides');
    await step('other', 'read', () => late.given).catch(() => late.give(503));

    assert.instance(await hanging, Suspended);
    msLeft = 0;
    assert.instance(await search('moon'), TimedOut);
  });
});

test('in a run, a passing failure costs neither the search nor the task', async () => {
  for (const failures of [[[502, {}]], [LIMITED, LIMITED, LIMITED]]) {
    await inRun([TAVILY], [...failures, FOUND], async (search) =>
      assert.is(await search(), LISTED),
    );
  }
});

test("a patient caller waits behind Lilith's own requests, and through a short pause", async () => {
  const limiter = new Limiter({ requests: 1, perMs: 3_600_000 }, 0);
  const turn = (signal, options) =>
    limiter.run(async () => 'sent', signal, options).catch((e) => e);
  const givenUp = AbortSignal.abort('still waiting');
  assert.is(await turn(NEVER), 'sent');
  assert.instance(await turn(NEVER), NoTurn);

  limiter.pauseFor(60_000);
  assert.is(await turn(givenUp, { isPatient: true }), 'still waiting');
  limiter.pauseFor(600_000);
  assert.instance(await turn(givenUp, { isPatient: true }), NoTurn);
});

test('a search that truly matches nothing says so', async () => {
  for (const [provider, reply] of [
    ['tavily', { results: [], error: null, errors: [] }],
    ['brave', { type: 'search' }],
    ['duckduckgo', '<div class="no-results">No results.</div>'],
  ]) {
    await withServices([{ provider, key: KEY }], [[200, reply]], async (search) => {
      assert.match(await search(), /^No results/);
    });
  }
});

test('the next service answers when one fails, with no more results than asked for', () => {
  const services = [{ provider: 'tavily' }, { provider: 'searxng' }];
  const replies = [
    [432, {}],
    [200, { results: [HIT, HIT] }],
  ];
  return withServices(services, replies, async (search) => {
    assert.is(await search({ max_results: 1 }), LISTED);
  });
});

test('a short Retry-After is waited out, and during a long one the service is left alone', () => {
  const limited = (seconds) => [429, {}, { 'retry-after': seconds }];
  const replies = [limited('0'), [200, { results: [HIT] }], limited('300')];
  return withServices([{ provider: 'tavily' }], replies, async (search, requests) => {
    assert.is(await search(), LISTED);
    assert.match(await failureOf(search()), 'HTTP 429');
    assert.match(await failureOf(search()), 'rate limit');
    assert.is(requests.length, 3);
  });
});

test('a key never follows a redirect', () => {
  const replies = [[307, '', { location: '/elsewhere' }]];
  return withServices([{ provider: 'serper', key: KEY }], replies, async (search, requests) => {
    assert.match(await failureOf(search()), 'redirects');
    assert.is(requests.length, 1);
  });
});

test("SearXNG's limiter is named, with the way to switch it off", () =>
  withServices([{ provider: 'searxng' }], [[429, '', { 'retry-after': '0' }]], async (search) => {
    assert.match(await failureOf(search()), /four JSON requests an hour.*server.limiter.*pass_ip/);
  }));

test('a query that no service would take, or a missing key, is named without a request', () =>
  withServices([{ provider: 'serper' }], [[200, {}]], async (search, requests) => {
    assert.match(await failureOf(search({ query: 'a'.repeat(2001) })), '2000 characters');
    assert.match(await failureOf(search()), 'SERPER_API_KEY');
    assert.equal(requests, []);
  }));

test('a long query goes first to a service that takes it whole, and else is cut, saying so', () => {
  const start = 'tide '.repeat(80).trim();
  const query = `${start} and moon`;
  const replies = [
    [500, {}],
    [200, { results: [HIT] }],
  ];
  const services = [{ provider: 'tavily' }, { provider: 'serper', key: KEY }];
  return withServices(services, replies, async (search, requests) => {
    const note = '[The query is too long for Tavily. Left out: and moon]';
    assert.is(await search({ query }), `${note}\n\n${LISTED}`);
    const [serper, tavily] = requests.map(({ body }) => JSON.parse(body));
    assert.equal([serper.q, tavily.query], [query, start]);
  });
});

test('a query that is cut keeps its start, its characters whole, and within the limits', () => {
  const texts = fc.string({
    unit: fc.constantFrom('a', ' ', '潮', '🌊'),
    maxLength: 40,
    size: 'max',
  });
  const property = fc.property(texts, (text) => {
    const query = fitQuery(text.trim(), { longest: { chars: 20, words: 4 } });
    assert.ok(text.trim().startsWith(query) && query.isWellFormed());
    assert.ok(query.length <= 20 && query.trim().split(/ +/).length <= 4);
    assert.is(query === '', text.trim() === '');
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("Brave's pace is the one that its replies state", async () => {
  const stated = (policy) => statedRate(new Headers({ 'x-ratelimit-policy': policy }));
  const pacer = new Pacer({ requests: 1, perMs: 1000 });
  const waits = [pacer.book(0, Infinity)];
  pacer.follow(stated('50;w=1, 0;w=2592000'));
  waits.push(pacer.book(0, Infinity), pacer.book(0, Infinity));
  assert.equal(waits, [0, 20, 40]);
  assert.is(stated('15000;w=2592000'), undefined);

  const reply = [200, { type: 'search' }, { 'x-ratelimit-policy': '1;w=60, 2000;w=2592000' }];
  await withServices([{ provider: 'brave', key: KEY }], [reply], async (search) => {
    await search();
    assert.match(await failureOf(search()), 'rate limit is used up');
  });
});

test('however requests arrive, no window holds more than the rate allows', () => {
  const property = fc.property(fc.array(fc.nat(700)), (gaps) => {
    const pacer = new Pacer({ requests: 2, perMs: 1000 });
    let now = 0;
    const starts = gaps.map((gap) => (now += gap) + pacer.book(now, Infinity));
    assert.ok(starts.slice(2).every((start, index) => start - starts[index] >= 1000));
  });
  fc.assert(property, { seed: 1 });
});

test.run();
