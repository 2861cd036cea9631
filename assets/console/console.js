// Keeps a page up to date, and adds keys. Every page works without it.
/* global document, DOMParser, history, location */

const POLL_MS = 2000;
const FOCUSABLE = 'a, summary, button, input, select';

const main = document.querySelector('main');
const notice = document.querySelector('#notice');
const live = document.querySelector('#live');

/** Each part as the server sent it, whatever the user has opened or typed in it since. */
const sent = new WeakMap([...main.children].map((part) => [part, part.outerHTML]));
let version = '';

/** Tells an element from the others in one version of the page and the next. */
function nameOf(element) {
  const summary = element.closest('details')?.querySelector('summary');
  const row = element.closest('details[id]')?.id ?? summary?.querySelectorAll('.question, .answer');
  const place = typeof row === 'string' ? row : [...(row ?? [])].map((cell) => cell.textContent);
  return `${element.tagName} ${place} ${element.getAttribute('href') ?? element.name}`;
}

/** Leaves the parts that are the same where they are, and keeps the focus and what is open. */
function showParts(parts) {
  const focused = main.contains(document.activeElement) && nameOf(document.activeElement);
  const open = new Set([...main.querySelectorAll('details[open]')].map(nameOf));
  const unused = new Set(main.children);
  const wanted = parts.map((part) => {
    sent.set(part, part.outerHTML);
    const same = [...unused].find((old) => sent.get(old) === sent.get(part));
    unused.delete(same);
    return same ?? part;
  });
  for (const old of unused) old.remove();
  for (const [index, part] of wanted.entries()) {
    if (main.children[index] !== part) main.insertBefore(part, main.children[index] ?? null);
  }
  for (const details of main.querySelectorAll('details')) details.open = open.has(nameOf(details));
  if (focused && !main.contains(document.activeElement)) {
    const again = [...main.querySelectorAll(FOCUSABLE)].find((each) => nameOf(each) === focused);
    again?.focus({ preventScroll: true });
  }
}

/** Returns what the user must be told, if anything. */
function show(page) {
  const links = page.querySelectorAll('.bar a');
  for (const [index, link] of document.querySelectorAll('.bar a').entries()) {
    link.replaceChildren(...links[index].childNodes);
  }
  const next = page.querySelector('main');
  if (main.dataset.updates === 'announce') {
    const isSame = next.textContent === main.textContent;
    return isSame ? '' : 'This list has changed. Reload the page to see it as it is now.';
  }
  main.dataset.updates = next.dataset.updates;
  showParts([...next.children]);
  return '';
}

async function refresh() {
  const response = await fetch(location.href, { headers: { 'if-none-match': version } });
  if (response.status === 304) return notice.textContent;
  version = response.headers.get('etag') ?? '';
  if (response.status === 401) return 'The server has restarted. Reload the page to sign in.';
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  return response.ok
    ? show(page)
    : `Not up to date. ${page.querySelector('[role=alert]').textContent}`;
}

function unreachable() {
  version = '';
  return 'Not up to date. The server does not answer.';
}

async function poll() {
  // Once another request has been shown, a reload must not bring back the last confirmation.
  if (main.dataset.updates === 'announce') history.replaceState(null, '', location.pathname);
  const isSelecting = !document.getSelection().isCollapsed;
  if (live.checked && !document.hidden && !isSelecting) {
    const text = await refresh().catch(unreachable);
    if (notice.textContent !== text) notice.textContent = text;
  }
  setTimeout(poll, POLL_MS);
}

function move(step) {
  const items = [...main.querySelectorAll('.item, .task > summary')];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  items[at === -1 ? 0 : at + step]?.focus();
}

const KEYS = {
  '/': () => main.querySelector('input[type=search]')?.focus(),
  j: () => move(1),
  k: () => move(-1),
  '[': () => main.querySelector('[rel=prev]')?.click(),
  ']': () => main.querySelector('[rel=next]')?.click(),
};
for (const [index, link] of document.querySelectorAll('.bar a').entries()) {
  KEYS[index + 1] = () => link.click();
}

document.addEventListener('keydown', (event) => {
  const isTyping = event.target.matches('input:not([type=checkbox]), select, textarea');
  if (isTyping && event.key === 'Escape') return event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});

// The second click of a slow double click may land on a button of the next page.
main.addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('form[method=post] button')) event.preventDefault();
});

if (main.dataset.updates !== 'never') {
  live.parentElement.hidden = false;
  setTimeout(poll, POLL_MS);
}
localStorage.setItem('base', main.dataset.base);
