// Runs before a page's own scripts, and keeps its short timers where Lilith can count them: a page
// that is waiting to fill itself in is not yet ready to be read.
/* global addEventListener, document, HTMLAnchorElement, HTMLElement, window */
{
  const MAX_DELAY_MS = 3000;
  /** A timer that sets itself again and again is a clock, and never ends. */
  const MAX_DEPTH = 3;
  const NEW_TAB_MS = 1000;

  const { setTimeout, clearTimeout, open } = window;
  const pending = new Set();
  let depth = 0;
  Object.defineProperty(window, Symbol.for('lilith.timers'), { value: pending });

  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== 'function' || delay > MAX_DELAY_MS) {
      return setTimeout(callback, delay, ...values);
    }
    const own = depth + 1;
    const id = setTimeout(() => {
      pending.delete(id);
      depth = own;
      try {
        callback.apply(window, values);
      } finally {
        depth = 0;
      }
    }, delay);
    if (own <= MAX_DEPTH) pending.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    pending.delete(id);
    clearTimeout(id);
  };

  // Chromium tells of a new tab or a download only some time after it was asked for.
  const linger = () => window.setTimeout(() => {}, NEW_TAB_MS);
  window.open = (...values) => (linger(), open(...values));
  HTMLAnchorElement.prototype.click = function () {
    linger();
    HTMLElement.prototype.click.call(this);
  };
  const elsewhere = 'a[target], a[download], form[target] *';
  addEventListener('click', ({ target }) => target.closest?.(elsewhere) && linger(), true);

  // The whole page is read at once, so no frame may wait to be scrolled to.
  addEventListener('DOMContentLoaded', () => {
    for (const frame of document.querySelectorAll('iframe[loading]')) frame.loading = 'eager';
  });
}
