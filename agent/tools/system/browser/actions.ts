import type { Risk } from '../../../../protocol/approvals.js';
import type { AssistantContext } from '../../assistant-context.js';
import { ToolError } from '../../tool.js';
import { oneLine } from '../../../text/one-line.js';
import { parseModelUrl } from '../../web/net/guard.js';
import { savePicture } from '../picture.js';
import { argumentOf, type Request } from './request.js';
import type { Session } from './session.js';

const MAX_LABEL_CHARS = 200;
const FIRST_ERROR_STATUS = 400;

/** The action is the site alone, so that the wider approval covers that site. */
export async function riskOfActing(request: Request, session: Session): Promise<Risk> {
  const { action, ref, text = '', key, submit } = request;
  const { page } = session;
  const element = ref ? await session.element(ref) : undefined;
  if (!element && (await page.evaluate('document.activeElement?.tagName')) === 'IFRAME') {
    throw new ToolError('The focus is inside a frame, so give a ref.');
  }
  const handle = await element?.elementHandle();
  let frame = (await handle?.ownerFrame()) ?? page.mainFrame();
  await handle?.dispose();
  // A frame with no address of its own belongs to the page that holds it.
  while (!frame.url().startsWith('http')) {
    const parent = frame.parentFrame();
    if (!parent) throw new ToolError('This is no web page. Open one first.');
    frame = parent;
  }

  const label = oneLine((await element?.innerText().catch(() => '')) ?? '', MAX_LABEL_CHARS);
  const name =
    label || (await element?.getAttribute('aria-label')) || (await element?.getAttribute('name'));
  const words = [
    action,
    action === 'type' ? JSON.stringify(text) : key,
    ref && `${action === 'click' ? '' : 'in '}${JSON.stringify(oneLine(name ?? ref))}`,
    submit && 'and submit',
    `at ${frame.url()}`,
  ];
  const { origin } = new URL(frame.url());
  return {
    action: `act on pages of ${origin}`,
    reason: 'It may send or change something on that site.',
    detail: words.filter(Boolean).join(' '),
    wider: `any click, text or key on any page of ${origin}`,
  };
}

export async function perform(
  request: Request,
  session: Session,
  context: AssistantContext,
): Promise<string> {
  if (request.action === 'read') return session.read(request.offset);
  if (request.action === 'screenshot') {
    return savePicture(await session.page.screenshot(), request.path, context);
  }
  await change(request, session);
  await session.settle();
  return session.read();
}

async function change(request: Request, session: Session): Promise<void> {
  const { action, ref } = request;
  if (action === 'open') return open(argumentOf(request, 'url'), session);
  if (action === 'back') return session.back();
  if (!ref) return session.page.keyboard.press(argumentOf(request, 'key'));

  const element = await session.element(ref);
  if (action === 'click') return element.click();
  if (action === 'press') return element.press(argumentOf(request, 'key'));
  const text = argumentOf(request, 'text');
  const isMenu = (await element.locator('option').count()) > 0;
  await (isMenu ? element.selectOption(text) : element.fill(text));
  if (request.submit) await element.press('Enter');
}

async function open(url: string, session: Session): Promise<void> {
  session.takeNotes();
  const { href } = parseModelUrl(url);
  const response = await session.page
    .goto(href, { waitUntil: 'domcontentloaded' })
    .catch(async (error: unknown) => {
      // Chromium goes on to its error page, which would interrupt the next navigation.
      await session.settle();
      throw error;
    });
  const status = response?.status() ?? 0;
  if (status >= FIRST_ERROR_STATUS) session.note(`The server answered HTTP ${status}.`);
}
