import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { submitAnswers } from '../../../../dist/benchmarks/gaia/services/course.js';
import { sendJson, withServer } from '../../../support/server.js';
import { failure } from '../data/support.js';

const RESULT = { username: 'ada', score: 50, correct_count: 1, total_attempted: 1, message: 'OK' };

function withCourse(reply, use) {
  const posts = [];
  const serve = (request, response, body) => {
    const route = `${request.method} ${request.url}`;
    if (route === 'GET /questions') {
      return sendJson(response, 200, [{ task_id: 'a' }, { task_id: 'b' }]);
    }
    posts.push([route, request.headers['content-type'], JSON.parse(body)]);
    reply(response);
  };
  return withServer(serve, (url) => {
    const defaults = { url, username: ' ada ', agentCode: 'https://code.example' };
    const submit = (answers = { a: '1' }, options = {}) =>
      submitAnswers(
        { ...defaults, answers: new Map(Object.entries(answers)), ...options },
        new AbortController().signal,
      );
    return use(submit, posts);
  });
}

const accept = (response) => sendJson(response, 200, RESULT);

test("only the course's questions are posted, and the unanswered ones are named", () =>
  withCourse(accept, async (submit, posts) => {
    assert.equal(await submit({ a: '1', other: '2' }), { result: RESULT, unanswered: ['b'] });

    const answers = [{ task_id: 'a', submitted_answer: '1' }];
    const body = { username: 'ada', agent_code: 'https://code.example', answers };
    assert.equal(posts, [['POST /submit', 'application/json', body]]);
  }));

test('nothing is posted without a matching answer, a user name and a link', () =>
  withCourse(accept, async (submit, posts) => {
    assert.match(await failure(() => submit({ other: '2' })), 'Nothing was submitted');
    assert.match(await failure(() => submit(undefined, { username: ' ' })), 'user name');
    assert.match(await failure(() => submit(undefined, { agentCode: '' })), 'link');
    assert.equal(posts, []);
  }));

const BAD_REPLIES = {
  'a refusal': [(response) => sendJson(response, 422, { detail: 'Too short' }), /422.*Too short/],
  'a web page': [(response) => response.end('<html>Starting'), /not JSON/],
  'a result with no score': [
    (response) => sendJson(response, 200, { ...RESULT, score: null }),
    /score/,
  ],
  'an oversized reply': [(response) => response.end(Buffer.alloc(17 * 2 ** 20)), /16 MB/],
  'a dropped connection': [(response) => response.destroy(), /No reply from http:\/\/127/],
};
for (const [fault, [reply, cause]] of Object.entries(BAD_REPLIES)) {
  test(`${fault} is reported with its cause, and the post is not repeated`, () =>
    withCourse(reply, async (submit, posts) => {
      assert.match(await failure(submit, 'Error'), cause);
      assert.is(posts.length, 1);
    }));
}

test.run();
