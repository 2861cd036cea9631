// Clicks, text, keys and scrolling. The functions that are given to `evaluate` run in the page.
import type { ElementHandle, Frame, Page } from 'playwright-core';
import { someOf } from '../../../text/clip.js';
import { oneLine } from '../../../text/one-line.js';
import { ToolError } from '../../tool.js';
import type { Intent } from '../messages.js';
import { fieldsOf, type Request } from '../request.js';
import { NAVIGATION_MS } from './activity.js';
import { elementSaying, pageScript, type Refs } from './document.js';

const MAX_LABEL_CHARS = 200;
const UNCHECKED = /^(|false|no|off|0|uncheck(ed)?)$/i;
const SCROLL = pageScript('scroll');
const NOT_REACHED =
  'It is covered or has no size, so a script clicked it. If that did nothing, close what covers it.';
export const NO_UPLOADS = 'Refused: the browser uploads no files.';

/** The part of the DOM that is used here. */
interface Control {
  localName: string;
  type?: string;
  autocomplete?: string;
  innerText?: string;
  value?: string;
  name?: string;
  ariaLabel: string | null;
  isContentEditable: boolean;
  readOnly?: boolean;
  multiple?: boolean;
  options?: Iterable<{ label: string; value: string }>;
  control?: Control;
  form?: Control & { requestSubmit(button: Control | null): void };
  checkVisibility(): boolean;
  matches(selector: string): boolean;
  closest(selector: string): Control | null;
  querySelector(selector: string): Control | null;
}

type Kind = 'password' | 'file' | 'menu' | 'tick' | 'line' | 'text' | 'other';

/** The tab that a window shows. */
export interface Tab {
  page: Page;
  refs: Refs;
  note: (text: string) => void;
}

export async function giveInput(tab: Tab, request: Request, isAttended: boolean): Promise<void> {
  const { page } = tab;
  const elements = await targetsOf(tab, request);
  const kinds = await Promise.all(elements.map(kindOf));
  const isToFocus = request.action === 'press' && elements.length === 0;
  if (kinds.includes('file')) throw new ToolError(NO_UPLOADS);
  if (!isAttended && (kinds.includes('password') || (isToFocus && (await isInPassword(page))))) {
    throw new ToolError('Refused: that is a password field. Find a source with no login.');
  }

  const [element] = elements;
  if (request.action === 'press') return (element ?? page.keyboard).press(request.key ?? '');
  if (request.action === 'click') return click(tab, element as ElementHandle);
  const fields = fieldsOf(request);
  for (const [index, target] of elements.entries()) {
    await enter(tab, target, kinds[index], fields[index]?.text ?? '');
  }
  if (request.submit) await submit(elements.at(-1) as ElementHandle, kinds.at(-1));
}

export async function intentOf(tab: Tab, request: Request): Promise<Intent> {
  const { page } = tab;
  const { action, key, submit } = request;
  const elements = await targetsOf(tab, request);
  const isInFrame = async (): Promise<boolean> =>
    (await page.evaluate('document.activeElement?.tagName')) === 'IFRAME';
  if (elements.length === 0 && (await isInFrame())) {
    throw new ToolError('The focus is inside a frame, so give a ref.');
  }
  const frames = await Promise.all(elements.map((element) => element.ownerFrame()));
  const [url = addressOf(page.mainFrame()), ...others] = frames.map(addressOf);
  if (others.some((other) => other !== url)) throw new ToolError('Fill in one frame at a time.');

  const labels = await Promise.all(elements.map(labelOf));
  const texts = action === 'press' ? [key] : fieldsOf(request).map(({ text }) => quoted(text));
  const inputs = texts.map((text, index) => (labels[index] ? `${text} in ${labels[index]}` : text));
  const what = action === 'click' ? labels[0] : inputs.join(', ');
  const detail = `${action} ${what}${submit ? ' and submit' : ''} at ${url}`;
  return { origin: new URL(url).origin, detail };
}

export async function scroll({ page, refs }: Tab, { ref, direction }: Request): Promise<void> {
  const element = ref ? await refs.elementAt(page, ref) : undefined;
  if (element && !direction) return element.scrollIntoViewIfNeeded();
  const frame = (await element?.ownerFrame()) ?? page.mainFrame();
  const script = await frame.evaluateHandle<{ scroll(to: string, near: unknown): void }>(
    `{${SCROLL}; ({ scroll })}`,
  );
  const input = { to: direction ?? 'bottom', near: element };
  await script.evaluate((loaded, { to, near }) => loaded.scroll(to, near), input);
}

async function targetsOf({ page, refs }: Tab, request: Request): Promise<ElementHandle[]> {
  const { action, ref, text = '' } = request;
  if (action === 'type' || action === 'choose') {
    return Promise.all(fieldsOf(request).map((field) => refs.elementAt(page, field.ref)));
  }
  if (ref) return [await refs.elementAt(page, ref)];
  return action === 'click' ? [await elementSaying(page, text.trim())] : [];
}

/** A click that cannot land fails soon, and one that did may wait long for its page. */
async function click({ note }: Tab, element: ElementHandle): Promise<void> {
  try {
    await element.click({ trial: true });
  } catch (error) {
    const isDrawn = await element.evaluate((node) =>
      (node as unknown as Control).checkVisibility(),
    );
    if (!isDrawn || !(await element.isEnabled())) throw error;
    note(NOT_REACHED);
    return element.dispatchEvent('click');
  }
  await element.click({ timeout: NAVIGATION_MS });
}

async function enter(
  tab: Tab,
  element: ElementHandle,
  kind: Kind | undefined,
  text: string,
): Promise<void> {
  if (kind === 'menu') return choose(element, text);
  if (kind === 'tick') {
    const isWanted = !UNCHECKED.test(text.trim());
    // Pages often hide the box itself under a drawing of their own.
    if ((await element.isChecked()) !== isWanted) await element.dispatchEvent('click');
  } else if (kind === 'other') {
    // A menu that the page draws itself shows its options once it is clicked.
    await click(tab, element);
    await tab.page.getByText(text).filter({ visible: true }).first().waitFor().catch(ignore);
    await click(tab, await elementSaying(tab.page, text));
  } else {
    await element.fill(text);
    // Some pages listen only for keys.
    if (kind === 'line') await element.press('Shift');
  }
}

async function choose(menu: ElementHandle, text: string): Promise<void> {
  const { options, isMultiple } = await menu.evaluate((node) => {
    const { options = [], multiple } = node as unknown as Control;
    const plain = [...options].map(({ label, value }) => ({ label, value }));
    return { options: plain, isMultiple: multiple };
  });
  const folded = (words: string): string => oneLine(words, Infinity).toLowerCase();
  const chosen = (isMultiple ? text.split('|') : [text]).map((wanted) => {
    const near = options.filter(({ label }) => folded(label).includes(folded(wanted)));
    const option =
      near.find(({ label }) => folded(label) === folded(wanted)) ??
      options.find(({ value }) => value === wanted) ??
      (near.length === 1 ? near[0] : undefined);
    if (option) return { index: options.indexOf(option) };
    const labels = (near.length > 0 ? near : options).map(({ label }) => label);
    throw new ToolError(`The menu has no option ${quoted(wanted)}. It has ${someOf(labels)}.`);
  });
  await menu.selectOption(chosen, { force: true });
}

/** Enter sends a form only from a line of text. */
async function submit(element: ElementHandle, kind: Kind | undefined): Promise<void> {
  const wasSent =
    kind !== 'line' &&
    (await element.evaluate((node) => {
      const { form } = node as unknown as Control;
      form?.requestSubmit(form.querySelector('button:not([type]), [type=submit]'));
      return Boolean(form);
    }));
  if (!wasSent) await element.press('Enter', { timeout: NAVIGATION_MS });
}

function kindOf(element: ElementHandle): Promise<Kind> {
  return element.evaluate((node): Kind => {
    const given = node as unknown as Control;
    // Text that is typed at a label goes to its control.
    const control = given.matches('input, select, textarea')
      ? given
      : (given.closest('label')?.control ?? given);
    const { localName, type = '', autocomplete = '' } = control;
    if (localName === 'select') return 'menu';
    if (control.matches('[aria-checked], [type=checkbox], [type=radio]')) return 'tick';
    if (localName === 'textarea' || control.isContentEditable) return 'text';
    if (localName !== 'input') return 'other';
    if (type === 'password' || autocomplete.endsWith('-password')) return 'password';
    if (type === 'file') return 'file';
    return control.readOnly || /^(submit|button|reset|image)$/.test(type) ? 'other' : 'line';
  });
}

async function isInPassword(page: Page): Promise<boolean> {
  const frames = page.frames().filter((frame) => frame.url());
  const focused = await Promise.all(
    frames.map((frame) => frame.locator(':focus').elementHandles()),
  );
  return (await Promise.all(focused.flat().map(kindOf))).includes('password');
}

async function labelOf(element: ElementHandle): Promise<string> {
  const label = await element.evaluate((node) => {
    const control = node as unknown as Control;
    const { innerText, ariaLabel, name, value, localName } = control;
    const isButton = control.matches('input:is([type=submit], [type=button])');
    const shown = isButton ? value : localName !== 'select' && innerText;
    return shown || ariaLabel || name || localName;
  });
  return quoted(oneLine(label, MAX_LABEL_CHARS));
}

/** A frame with no address of its own belongs to the page that holds it. */
function addressOf(frame: Frame | null): string {
  if (!frame) throw new ToolError('This is no web page. Open one first.');
  return frame.url().startsWith('http') ? frame.url() : addressOf(frame.parentFrame());
}

function quoted(text: string): string {
  return JSON.stringify(text);
}

function ignore(): void {}
