// Elements and small widgets. Text enters the page only through append(), as text nodes.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * Spells out characters that would be invisible or would reorder the text around them.
 * @param {string} text
 * @returns {string}
 */
function visible(text) {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    character => '\\u' + character.charCodeAt(0).toString(16).padStart(4, '0'));
}

/**
 * @param {Element} parent
 * @param {Child | Child[]} child
 */
function append(parent, child) {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child instanceof Node) parent.append(child);
  else if (child || child === 0) parent.append(visible(String(child)));
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {string | Attributes} attributes a class, or attributes and on... listeners
 * @param {Child[]} children
 * @returns {T}
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? {class: attributes || null} : attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
function el(tag, attributes = '', ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {string | Attributes} [attributes]
 * @param {...Child} children
 * @returns {SVGElement}
 */
function svg(tag, attributes = '', ...children) {
  return dress(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const numberFormat = new Intl.NumberFormat('en');

/** @type {(value: number) => string} */
const number = value => numberFormat.format(value);

/** @type {(value: number, noun: string) => string} */
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @type {(text: string) => string} */
const capital = text => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 * @returns {Map<K, T[]>}
 */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @type {(text: string, tone: string) => HTMLElement} */
const badge = (text, tone) => el('span', `badge ${tone}`, text);

/** @type {(text: string, style?: string) => HTMLElement} */
const clipped = (text, style = '') => el('span', {class: `clip ${style}`, title: visible(text)}, text);

/**
 * @param {string} title
 * @param {Child} beside
 * @param {...Child} body
 * @returns {HTMLElement}
 */
function section(title, beside, ...body) {
  return el('section', 'section', el('header', '', el('h2', '', title), typeof beside === 'string' ? el('p', 'muted', beside) : beside), ...body);
}

/**
 * @param {[string, Child][]} pairs those without a value are left out
 * @returns {HTMLElement}
 */
function facts(pairs) {
  return el('dl', 'facts', pairs.filter(([, value]) => value).map(([name, value]) => [el('dt', '', name), el('dd', '', value)]));
}

/** @type {(text: string) => string} */
const shellWord = text => /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/**
 * A command line with a button that copies it.
 * @param {string} text
 * @returns {HTMLElement}
 */
function command(text) {
  const code = el('code', '', text.split(/( --[\w-]+)/).map((part, index) => index % 2 ? [' ', el('span', 'flag', part.trim())] : part));
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent ?? '');
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Selected'; // a page served without TLS has no clipboard
    }
    setTimeout(() => { button.textContent = 'Copy'; }, 1500);
  };
  const button = el('button', {class: 'button small', onclick: copy}, 'Copy');
  return el('div', 'command', code, button);
}

/**
 * Puts items into a container a page at a time, so that a long list costs no more than a short one.
 * @template T
 * @param {Element} container
 * @param {T[]} items
 * @param {(item: T) => Element} render
 * @param {number} pageSize
 * @returns {HTMLElement} the button that shows more
 */
function paged(container, items, render, pageSize) {
  let shown = 0;
  const showMore = () => {
    const page = items.slice(shown, shown + Math.max(pageSize, Math.min(shown, 500))).map(render);
    append(container, page);
    if (shown > 0) page[0].querySelector('a')?.focus();
    shown += page.length;
    footer.hidden = shown >= items.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
  };
  const button = el('button', {class: 'button', onclick: showMore});
  const footer = el('div', 'more', button);
  showMore();
  return footer;
}

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: T) => Child} cell
 * @property {string} [width]
 * @property {boolean} [numeric]
 * @property {'tablet' | 'desktop'} [from] the narrowest screen that has room for it
 * @property {(a: T, b: T) => number} [order] makes the column sortable
 */

/**
 * A table in a card. A click on a row follows the link in it.
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {{pageSize?: number, empty?: string}} [options]
 * @returns {HTMLElement}
 */
function dataTable(columns, items, {pageSize = 100, empty = 'Nothing matches.'} = {}) {
  if (!items.length) return el('p', 'card empty', empty);
  const body = el('tbody');
  const footer = el('div');
  /** @type {(column: Column<T>) => string} */
  const styleOf = ({numeric, from}) => [numeric && 'number', from && `from-${from}`].filter(Boolean).join(' ');
  /** @type {(item: T) => HTMLElement} */
  const rowOf = item => {
    const row = el('tr', '', columns.map(column => el('td', styleOf(column), column.cell(item))));
    const link = row.querySelector('a');
    if (!link) return row;
    link.classList.add('step');
    /** @type {(event: MouseEvent) => void} */
    const open = event => {
      if (!(/** @type {Element} */ (event.target)).closest('a') && getSelection()?.isCollapsed) link.click();
    };
    return dress(row, {class: 'opens', onclick: open}, []);
  };
  /** @type {(rows: T[]) => void} */
  const show = rows => {
    body.replaceChildren();
    fill(footer, paged(body, rows, rowOf, pageSize));
  };
  /** @type {HTMLElement[]} */
  const headers = columns.map(({title, width, order}, index) => {
    const sort = () => {
      const descending = headers[index].ariaSort === 'ascending';
      for (const header of headers) header.removeAttribute('aria-sort');
      headers[index].ariaSort = descending ? 'descending' : 'ascending';
      if (order) show([...items].sort(descending ? (a, b) => order(b, a) : order));
    };
    return el('th', {scope: 'col', class: styleOf(columns[index]), style: width && `width:${width}`}, order ? el('button', {onclick: sort}, title) : title);
  });
  show(items);
  const table = el('table', columns.some(column => column.width) ? 'fixed' : '', el('thead', '', el('tr', '', headers)), body);
  return el('div', 'card scrolls', table, footer);
}

/**
 * A button that stays pressed.
 * @param {string} style
 * @param {boolean} pressed
 * @param {(pressed: boolean) => void} onChange
 * @param {...Child} children
 * @returns {HTMLElement}
 */
function toggle(style, pressed, onChange, ...children) {
  /** @type {(event: {currentTarget: HTMLElement}) => void} */
  const flip = event => {
    pressed = !pressed;
    event.currentTarget.ariaPressed = String(pressed);
    onChange(pressed);
  };
  return el('button', {class: `button ${style}`, 'aria-pressed': String(pressed), onclick: flip}, ...children);
}
