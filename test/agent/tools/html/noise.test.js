import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { removeNoise } from '../../../../dist/agent/tools/html/noise.js';

const between = (text) => `Before.\n\n${text}\n\nAfter.`;

test('a line of nothing but noise is dropped, in English and Chinese', () => {
  for (const line of [
    '[Skip to main content](https://site.test/#main)',
    '**ADVERTISEMENT**',
    '## Subscribe to our weekly newsletter!',
    'We use cookies to improve your experience. Accept all',
    '[Privacy Policy](/p) | [Terms of Service](/t)',
    '* [Share on Facebook](https://site.test/share)',
    'Follow us on Twitter and Instagram',
    '© 2024 Acme Ltd. All rights reserved.',
    '分享到：微信 微博',
    '【广告】',
    'Share this:',
    '扫描二维码关注公众号',
    '欢迎关注我们！',
    '隐私政策｜使用条款',
  ]) {
    assert.is(removeNoise(between(line)), 'Before.\n\nAfter.');
  }
});

test('content that uses the same words stays', () => {
  for (const text of [
    'Bake each cookie for 12 minutes.',
    'We use cookies as the base of the cheesecake.',
    'The newsletter had 4,000 subscribers.',
    'Subscribe to our newsletter. That slogan won 40% more readers.',
    'Its share on the market fell.',
    '## Privacy policy',
    '- Advertisement',
    '- Follow Us',
    '## Back to the Top',
    '3. Share This',
    '扫描二维码支付的用户达到8亿',
    '| Advertisement | Subscribe |',
    '> Follow us',
    '“Follow us!”',
    '```\nsubscribe\n\n\nadvertisement\n```',
    '广告收入增长了12%。',
    '订阅人数达到三万。',
  ]) {
    assert.is(removeNoise(between(text)), between(text));
  }
});

test.run();
