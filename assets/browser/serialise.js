// Runs in a page. Writes what is drawn as plain HTML, for the reader that fetch_url uses too. Each
// control becomes text with a ref, and each frame a comment with its number.
/* global document, getComputedStyle, Node */

const MAX_NAME_CHARS = 120;
const MAX_OPTIONS = 60;
const MAX_ATTRIBUTE_CHARS = 16_000;
const UNSEEN = new Set(['script', 'style', 'template', 'noscript', 'head']);
const EMPTY = new Set(['br', 'hr', 'img', 'wbr', 'col', 'source', 'embed']);
/** These mean nothing to the reader, or it would drop them, so their layout decides. */
const PLAIN = /-|^(span|div|body|frameset|form|label|button|slot|dialog|details|summary)$/;
const CONTROL_ROLE =
  /^(button|tab|option|menuitem\w*|checkbox|radio|switch|combobox|treeitem|link|slider)$/;
const TABLE_TAGS = new Map([
  ...['table', 'grid', 'treegrid'].map((role) => [role, 'table']),
  ...['cell', 'gridcell'].map((role) => [role, 'td']),
  ...['columnheader', 'rowheader'].map((role) => [role, 'th']),
  ['row', 'tr'],
]);
const INPUT_KINDS = new Map([
  ...['submit', 'button', 'reset', 'image'].map((type) => [type, 'button']),
  ...['checkbox', 'radio', 'password', 'file', 'range'].map((type) => [type, type]),
  ['date', 'date (YYYY-MM-DD)'],
  ['month', 'month (YYYY-MM)'],
  ['time', 'time (HH:MM)'],
  ['datetime-local', 'time (YYYY-MM-DDTHH:MM)'],
]);

const escape = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const oneLine = (text) => (text ?? '').replace(/\s+/g, ' ').trim();

/** A ref stays with its element for as long as the document does. */
const refs = (document[Symbol.for('lilith.refs')] ??= { elements: new Map(), numbers: new Map() });

const childrenOf = (element) => {
  const assigned = element.localName === 'slot' ? element.assignedNodes() : [];
  return assigned.length > 0 ? assigned : [...(element.shadowRoot ?? element).childNodes];
};

/** A label's words, without those of the menu inside it. */
const wordsOf = (node) => {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE || node.matches('select, textarea, style')) return '';
  return childrenOf(node).map(wordsOf).join('');
};

const givenNameOf = (element) => {
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const labels = [...ids.map((id) => document.getElementById(id)), ...(element.labels ?? [])];
  const names = [
    element.getAttribute('aria-label'),
    labels.filter(Boolean).map(wordsOf).join(' '),
    ...['placeholder', 'title', 'alt', 'name'].map((name) => element.getAttribute(name)),
    element.querySelector('[alt]')?.getAttribute('alt'),
    element.querySelector('title')?.textContent,
  ];
  return names.map(oneLine).find(Boolean) ?? '';
};

const stateOf = (element) => {
  const states = ['checked', 'selected', 'expanded', 'pressed', 'disabled'].filter(
    (state) => element[state] === true || element.getAttribute(`aria-${state}`) === 'true',
  );
  // The browser's own complaint about a form is drawn outside the page.
  if (element.matches(':is(:user-invalid)')) states.push(`invalid: ${element.validationMessage}`);
  return states.length > 0 ? ` (${states.join(', ')})` : '';
};

/** What kind of control it is, its name and its value. Undefined for anything else. */
const controlOf = (element) => {
  const { localName, type, value } = element;
  if (localName === 'select') {
    const labels = (options) => [...options].map(({ label }) => oneLine(label));
    const options = labels(element.options);
    const more = options.length > MAX_OPTIONS ? ` | and ${options.length - MAX_OPTIONS} more` : '';
    return {
      kind: element.multiple ? 'menu of several' : 'menu',
      value: labels(element.selectedOptions).join(' | '),
      after: ` (options: ${options.slice(0, MAX_OPTIONS).join(' | ')}${more})`,
    };
  }
  if (localName === 'textarea') return { kind: 'textbox', value };
  if (element.isContentEditable) return { kind: 'textbox', value: element.innerText };
  if (localName === 'input') {
    const kind = INPUT_KINDS.get(type) ?? 'textbox';
    if (kind === 'button') return { kind, name: value || givenNameOf(element) || type };
    if (kind === 'password') return { kind, value: value && '***' };
    if (kind !== 'checkbox' && kind !== 'radio') return { kind, value };
    const isNamed = element.labels.length > 0 || element.ariaLabel || value === 'on';
    return { kind, name: isNamed ? '' : `${element.name}: ${value}` };
  }
  const kind = element.getAttribute('role') ?? localName;
  if (!CONTROL_ROLE.test(kind) || element.matches('a[href]')) return undefined;
  const name = oneLine(element.innerText);
  const isSimple = name.length <= MAX_NAME_CHARS && !element.querySelector('input, a, button, sup');
  // A sign such as × says less than the name that was given.
  return isSimple ? { kind, name: (name.length < 2 && element.ariaLabel) || name } : undefined;
};

const attributesOf = (element) =>
  [...element.attributes]
    .map(({ name, value }) => {
      const isAddress = /^(href|src)$/.test(name) && URL.canParse(value, document.baseURI);
      return [name, isAddress ? new URL(value, document.baseURI).href : value];
    })
    .filter(
      ([name, value]) => /^(?!on|hidden)[\w-]+$/.test(name) && value.length < MAX_ATTRIBUTE_CHARS,
    )
    .map(([name, value]) => ` ${name}="${escape(value)}"`)
    .join('');

// eslint-disable-next-line no-unused-vars -- Lilith appends the call.
const serialise = (prefix, lastNumber) => {
  const numberOf = (element) => {
    if (!refs.numbers.has(element)) {
      refs.numbers.set(element, ++lastNumber);
      refs.elements.set(lastNumber, element);
    }
    return refs.numbers.get(element);
  };
  const refOf = (element) => `[ref=${prefix}e${numberOf(element)}]`;

  const describe = (element, { kind, name, value, after = '' }) => {
    const words = (name || givenNameOf(element)).slice(0, MAX_NAME_CHARS);
    const label = words ? ` ${JSON.stringify(words)}` : '';
    const content = value ? ` = ${JSON.stringify(value)}` : '';
    return escape(` ${kind}${label}${content}${stateOf(element)} ${refOf(element)}${after} `);
  };

  /** `outer` says what the node's parents mean for it. */
  const write = (node, outer) => {
    if (node.nodeType === Node.TEXT_NODE) {
      if (!outer.showsText) return '';
      return outer.keepsLines ? escape(node.data).replaceAll('\n', '<br>') : escape(node.data);
    }
    if (node.nodeType !== Node.ELEMENT_NODE || UNSEEN.has(node.localName)) return '';
    const { localName } = node;
    const style = getComputedStyle(node);
    const isMath = outer.isMath || localName === 'math';
    if (style.display === 'none' && !isMath) return '';
    const isVisible = style.visibility === 'visible';

    const control = controlOf(node);
    if (control) return isVisible ? describe(node, control) : '';
    if (localName === 'iframe' || localName === 'frame') {
      if (!isVisible || node.offsetWidth <= 1) return '';
      const link = node.src.startsWith('http')
        ? `<a href="${escape(node.src)}">Frame</a>`
        : 'Frame';
      return `<p>${link}:</p><!--frame ${numberOf(node)}--><p>[End of frame]</p>`;
    }
    const isLink = node.matches('a[href]');
    const isPointer = style.cursor === 'pointer';
    const namesControl = localName === 'label' && node.control?.checkVisibility();
    const takesClicks =
      isVisible &&
      !namesControl &&
      (isLink ||
        (isPointer && !outer.isPointer) ||
        node.matches('[onclick], summary, button') ||
        CONTROL_ROLE.test(node.getAttribute('role') ?? ''));
    if (localName === 'canvas' || localName === 'svg') {
      const words = [...node.querySelectorAll('text')].map(({ textContent }) => textContent);
      if (takesClicks) return describe(node, { kind: 'drawing', name: words.join(' ') });
      if (words.length === 0 && node.clientWidth < 100) return '';
      return escape(` [Drawing${words.length > 0 ? `: ${words.join(' | ')}` : ''}] `);
    }

    const tableTag = TABLE_TAGS.get(node.getAttribute('role'));
    const isPartOfTable =
      tableTag && PLAIN.test(localName) && (tableTag === 'table' || outer.isInGrid);
    const isRepeated = namesControl && givenNameOf(node.control) === oneLine(wordsOf(node));
    const isNamed = outer.isNamed || (isRepeated && wordsOf(node).length <= MAX_NAME_CHARS);
    const isCode = outer.isCode || localName === 'pre';
    const inner = {
      isMath,
      isCode,
      isNamed,
      isPointer: isPointer || takesClicks,
      showsText: isVisible && !isNamed,
      keepsLines: !isCode && style.whiteSpace.startsWith('pre'),
      isInGrid: isPartOfTable ? tableTag === 'table' || tableTag === 'tr' : outer.isInGrid,
    };
    let content = childrenOf(node)
      .map((child) => write(child, inner))
      .join('');
    let after = '';
    if (takesClicks) {
      const isMute = !oneLine(node.innerText) && !node.querySelector('img[alt]:not([alt=""])');
      if (isMute && localName !== 'img') content += escape(givenNameOf(node) || '(no text)');
      const mark = `${escape(stateOf(node))} ${refOf(node)}${style.display === 'inline' && isLink ? '' : ' '}`;
      const lastCell = localName === 'tr' ? content.lastIndexOf('</t') : -1;
      if (isLink || EMPTY.has(localName)) after = mark;
      else if (lastCell < 0) content += mark;
      else content = content.slice(0, lastCell) + mark + content.slice(lastCell);
    }

    let tag = localName;
    if (isPartOfTable) tag = tableTag;
    else if (outer.isInGrid) return content + after;
    else if (PLAIN.test(tag) && !isMath) {
      tag = /^(inline|contents)/.test(style.display) ? 'span' : 'div';
    }
    // Boxes in a row have space between them that their text lacks.
    const gap = style.display.startsWith('inline-') && tag === 'span' ? ' ' : '';
    const end = EMPTY.has(tag) ? '' : `${content}</${tag}>`;
    return `<${tag}${attributesOf(node)}>${end}${after}${gap}`;
  };

  const root = document.body ?? document.documentElement;
  return { html: root ? write(root, {}) : '', lastNumber };
};
