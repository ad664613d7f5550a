// A view that lists things, with search and filters. The address holds every choice.

/** @typedef {{name: string, any: string, choices: string[][]}} Menu a filter; each choice is a value and its text */

/**
 * @template T
 * @typedef {object} ListOptions
 * @property {string} path
 * @property {string} title
 * @property {number} size the number of things when nothing is filtered
 * @property {string} groupName the filter that the buttons set
 * @property {{value: string, label: string, tone: string}[]} groups one button each, in the order of the list
 * @property {(item: T) => string} groupOf
 * @property {(query: URLSearchParams) => Menu[]} menus those without choices are left out
 * @property {(query: URLSearchParams) => T[]} matching applies the search and the menus
 * @property {(items: T[], list: string) => HTMLElement} table its links pass the list on, for walkThrough
 */

/**
 * @template T
 * @param {ListOptions<T>} options
 * @param {URLSearchParams} query
 * @returns {{chosen: string[], byGroup: Map<string, T[]>, items: T[]}}
 */
function applyFilters({groupName, groups, groupOf, matching}, query) {
  const chosen = (query.get(groupName) ?? '').split(',').filter(Boolean);
  const byGroup = groupBy(matching(query), groupOf);
  return {chosen, byGroup, items: groups.flatMap(({value}) => !chosen.length || chosen.includes(value) ? byGroup.get(value) ?? [] : [])};
}

/**
 * Where a thing stands in the filtered list that it was opened from.
 * @template T
 * @param {ListOptions<T>} options
 * @param {string} list that list's query, or ""
 * @param {T} item
 * @returns {{previous?: T, next?: T, place: HTMLElement} | undefined}
 */
function walkThrough(options, list, item) {
  const items = list ? applyFilters(options, new URLSearchParams(list)).items : [];
  const index = items.indexOf(item);
  if (index < 0) return undefined;
  const place = el('a', {class: 'link place', href: `#/${options.path}?${list}`, title: 'Back to the list'}, `${number(index + 1)} of ${number(items.length)}`);
  return {previous: items[index - 1], next: items[index + 1], place};
}

/**
 * @template T
 * @param {ListOptions<T>} options
 * @returns {View}
 */
function filteredList(options) {
  const {path, title, size, groupName, groups, menus, table} = options;
  const filters = el('div', 'row');
  const total = el('p', {class: 'muted', role: 'status'});
  const results = el('div');
  return {
    element: el('div', 'column tight', el('section', 'section', el('header', '', el('h1', '', title), total), filters), results),
    tab: path,
    keys: {n: () => results.querySelector('a')?.click()},
    follow({path: [asked], query}) {
      if (asked !== path) return false;
      const {chosen, byGroup, items} = applyFilters(options, query);

      const focused = [...filters.children].findIndex(child => child === document.activeElement);
      fill(filters,
        groups.map(({value, label, tone}) => toggle(tone, chosen.includes(value),
          pressed => refine({[groupName]: (pressed ? [...chosen, value] : chosen.filter(other => other !== value)).join(',')}),
          el('span', 'dot'), label, el('span', 'muted', number(byGroup.get(value)?.length ?? 0)))),
        el('span', 'push'),
        menus(query).map(({name, any, choices}) => choices.length > 0 &&
          el('select', {'aria-label': any, onchange: event => refine({[name]: event.target.value})},
            [['', any], ...choices].map(([value, text]) => el('option', {value, selected: value === query.get(name)}, text)))));
      /** @type {HTMLElement | undefined} */ (filters.children[focused])?.focus();

      total.textContent = `${number(items.length)} of ${number(size)}`;
      fill(results, table(items, String(query)));
      return true;
    },
  };
}

/**
 * @param {string} query
 * @returns {(text: string) => boolean} whether lower-case text has every word of the query
 */
function searchFor(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return text => words.every(word => text.includes(word));
}
