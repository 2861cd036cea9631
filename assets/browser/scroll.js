// Runs in a page. Many pages keep their content in a box that scrolls while the page does not.
/* global document, getComputedStyle */

/** A step leaves a little of the last screen in sight. */
const STEP = 0.9;

const scrolls = (box) =>
  box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
const areaOf = (box) => box.clientWidth * box.clientHeight;

/** Moves the box that holds `near`, or else the page and its largest box. */
// eslint-disable-next-line no-unused-vars -- Lilith appends the call.
const scroll = (direction, near) => {
  while (near && !scrolls(near)) near = near.parentElement;
  const largest = () =>
    [...document.querySelectorAll('body, body *')]
      .filter(scrolls)
      .sort((one, other) => areaOf(other) - areaOf(one))[0];
  for (const box of near ? [near] : [document.scrollingElement, largest()]) {
    if (!box) continue;
    const far = direction === 'top' || direction === 'bottom';
    const sign = direction === 'top' || direction === 'up' ? -1 : 1;
    const distance = far ? box.scrollHeight : box.clientHeight * STEP;
    box.scrollBy({ top: sign * distance, behavior: 'instant' });
  }
};
