// The frame around every view: the top bar, the address, the theme and the keyboard.

/**
 * @typedef {object} Route the part of the address after "#": "#/mutant/ID?view=graph"
 * @property {string[]} path
 * @property {URLSearchParams} query
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {string} [tab] the first part of the path of the tab that it belongs under
 * @property {(route: Route) => boolean} [follow] shows a route in place, if it can; also called once it is on screen
 * @property {Record<string, () => void>} [keys]
 */

/**
 * @typedef {object} Site
 * @property {[string, string][]} tabs each a path and a title
 * @property {string} searchPath where the search box leads; it sets "q"
 * @property {string} searchHint
 * @property {[string, string][]} keyHelp the keys of its views
 * @property {(route: Route) => View} open
 */

/** @returns {Route} */
function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, '').split('?');
  /** @type {(part: string) => string} */
  const decode = part => {
    try {
      return decodeURIComponent(part);
    } catch {
      return part;
    }
  };
  return {path: path.split('/').map(decode), query: new URLSearchParams(query.join('?'))};
}

/**
 * @param {(string | number)[]} path
 * @param {Record<string, string | undefined>} [query] empty values are left out
 * @returns {string}
 */
function linkTo(path, query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).flatMap(([name, value]) => value ? [[name, value]] : [])));
  return `#/${path.map(encodeURIComponent).join('/')}${search && '?' + search}`;
}

/**
 * Changes the query of the address, without a step in the browser's history.
 * @param {Record<string, string>} changes
 */
function refine(changes) {
  const {path, query} = currentRoute();
  location.replace(linkTo(path, {...Object.fromEntries(query), ...changes}));
}

const themeKey = 'goldrun-theme';

/** @param {boolean} flip */
function setTheme(flip) {
  const settings = document.documentElement.dataset;
  if (flip) {
    const dark = settings.theme ? settings.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    settings.theme = dark ? 'light' : 'dark';
  }
  try {
    if (settings.theme) localStorage.setItem(themeKey, settings.theme);
    else settings.theme = localStorage.getItem(themeKey) ?? '';
  } catch {
    // A sandboxed page has no storage, and forgets the choice.
  }
}

/**
 * Moves the focus among the rows of the list that has it, or of the first one.
 * @param {number} direction
 */
function stepFocus(direction) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const rows = /** @type {HTMLElement[]} */ ([...(focused.closest('.steps') ?? document).querySelectorAll('.step')]);
  const index = rows.indexOf(focused);
  (index < 0 ? rows.find(row => row.classList.contains('selected')) ?? rows[0] : rows[index + direction])?.focus();
}

/**
 * @param {[string, string][]} keyHelp
 * @returns {HTMLDialogElement}
 */
function keysDialog(keyHelp) {
  const keys = [['/', 'Search'], ['j k', 'Next and previous row; Enter opens it'], ...keyHelp, ['t', 'Light or dark'], ['?', 'This list']];
  const list = el('dl', 'facts', keys.map(([names, meaning]) => [el('dt', 'row', names.split(' ').map(name => el('kbd', '', name))), el('dd', '', meaning)]));
  return el('dialog', {'aria-label': 'Keys'}, el('form', {method: 'dialog', class: 'section'}, el('h2', '', 'Keys'), list, el('button', 'button push', 'Close')));
}

/** @param {Site} site */
function startSite(site) {
  /** @type {View | undefined} */
  let view;
  const stage = el('main', {tabindex: -1});
  const help = keysDialog([[site.tabs.map((_, index) => index + 1).join(' '), site.tabs.map(([, title]) => title).join(', ')], ...site.keyHelp]);
  const tabs = site.tabs.map(([path, title]) => el('a', {href: linkTo([path])}, title));
  const search = el('input', {
    type: 'search', placeholder: site.searchHint, 'aria-label': site.searchHint, spellcheck: 'false',
    oninput() {
      if (currentRoute().path[0] === site.searchPath) refine({q: search.value});
      else location.hash = linkTo([site.searchPath], {q: search.value});
    },
  });

  /** @type {Map<string, {view: View, top: number, focused: Element | null}>} the latest views as they were left, by address */
  const left = new Map();
  const mostLeft = 8;
  let shownAt = '';
  const show = () => {
    const route = currentRoute();
    const [from, first] = [shownAt, !view];
    shownAt = linkTo(route.path, Object.fromEntries(route.query));
    if (document.activeElement !== search) search.value = route.query.get('q') ?? '';
    if (view?.follow?.(route)) return;
    const earlier = left.get(shownAt);
    left.delete(shownAt);
    if (view?.tab !== undefined) left.set(from, {view, top: scrollY, focused: document.activeElement});
    for (const address of [...left.keys()].slice(0, -mostLeft)) left.delete(address);
    const {element, tab} = view = earlier?.view ?? site.open(route);
    fill(stage, element);
    site.tabs.forEach(([path], index) => { tabs[index].ariaCurrent = path === tab ? 'page' : null; });
    scrollTo(0, earlier?.top ?? 0);
    const focused = earlier && element.contains(earlier.focused) ? /** @type {HTMLElement} */ (earlier.focused) : stage;
    if (!first && document.activeElement === document.body) focused.focus({preventScroll: true});
    if (!earlier) view.follow?.(route);
  };
  history.scrollRestoration = 'manual';

  /** @type {Record<string, () => void>} */
  const keys = {'/': () => search.select(), '?': () => help.showModal(), t: () => setTheme(true), j: () => stepFocus(1), k: () => stepFocus(-1)};
  tabs.forEach((tab, index) => { keys[index + 1] = () => tab.click(); });
  /** @type {Record<string, () => void>} */
  const searchKeys = {Enter: keys.j, ArrowDown: keys.j, Escape: () => stage.focus({preventScroll: true})};
  /** @type {Record<string, () => void>} */
  const rowKeys = {ArrowDown: keys.j, ArrowUp: keys.k};
  addEventListener('keydown', event => {
    const target = /** @type {Element} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || help.open || target.matches('select')) return;
    const action = (target === search ? searchKeys : {...keys, ...view?.keys, ...(target.matches('.step') && rowKeys)})[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  });
  addEventListener('hashchange', show);

  const halfDisc = svg('svg', {viewBox: '0 0 16 16', width: 15, height: 15, 'aria-hidden': 'true'},
    svg('circle', {cx: 8, cy: 8, r: 7, fill: 'none', stroke: 'currentColor', 'stroke-width': 1.5}), svg('path', {d: 'M8 1a7 7 0 0 1 0 14z', fill: 'currentColor'}));
  setTheme(false);
  append(document.body, [
    el('header', 'top-bar', el('a', {class: 'brand', href: '#/'}, 'goldrun'), el('nav', 'tabs', tabs), search,
      el('button', {class: 'button', 'aria-label': 'Light or dark', title: 'Light or dark (t)', onclick: keys.t}, halfDisc),
      el('button', {class: 'button keys-button', 'aria-label': 'Keys', title: 'Keys (?)', onclick: keys['?']}, '?')),
    stage, help,
  ]);
  show();
}

/** @type {(text: string) => View} */
const notFound = text => ({element: el('div', 'column', el('p', 'card empty', text))});
