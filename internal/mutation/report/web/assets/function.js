// One function: its code or its graph, and a panel for the chosen mutant.

/**
 * @param {Campaign} campaign
 * @param {Route} route
 * @returns {{routine?: Routine, mutant?: Mutant, view: string}}
 */
function placeOf(campaign, {path: [kind, name], query}) {
  const view = query.get('view') === 'graph' ? 'graph' : '';
  const mutant = kind === 'mutant' ? campaign.find(name) : undefined;
  return {routine: campaign.functions[mutant?.owner ?? (kind === 'function' ? Number(name) : -1)], mutant, view};
}

/**
 * @param {Campaign} campaign
 * @param {Routine} routine
 * @param {string} view
 * @returns {View}
 */
function functionView(campaign, routine, view) {
  /** @type {Mutant | undefined} */
  let current;
  /** @type {ReturnType<typeof graph>} */
  const panes = view ? graph(campaign, routine) : listing(campaign, routine);
  const inspector = el('aside', {class: 'inspector', 'aria-label': 'Mutant'});
  const [codeTab, graphTab] = ['Code', 'Graph'].map((title, index) => el('a', {'aria-current': !!view === !!index && 'page'}, title));

  let list = '';
  /** @type {ReturnType<typeof walkThrough<Mutant>>} */
  let walk;
  /** @type {(direction: number) => void} without a list, it goes on to the next function after the last of this one */
  const step = direction => {
    if (walk) {
      const other = direction > 0 ? walk.next : walk.previous;
      return other && location.replace(mutantLink(other, view, list));
    }
    const all = campaign.mutants;
    const start = current ? all.indexOf(current) : -1;
    for (let distance = 1; distance <= all.length; distance++) {
      const mutant = all[(start + direction * distance + 2 * all.length) % all.length];
      if (undetected(mutant)) return location.replace(mutantLink(mutant, view));
    }
  };
  const keys = {n: () => step(1), p: () => step(-1), g: () => (view ? codeTab : graphTab).click(), ...panes.keys};

  const {summary} = routine;
  const stepper = el('div', 'row');
  const header = el('header', 'function-bar',
    el('h1', 'mono', clipped(routine.name)),
    el('nav', 'tabs', codeTab, graphTab, el('a', {href: mutantsOfLink(routine)}, 'List')),
    el('div', 'legend push', metrics.filter(({key}) => hasMetric(summary, key)).map(({key, label}) => el('span', '',
      el('span', 'muted', label), el('strong', key === 'score' ? `toned ${scoreTone(campaign, summary.score)}` : '', percent(summary[key]))))),
    stepper);
  const showStepper = () => {
    const which = walk ? 'mutant of the list' : 'undetected mutant';
    const focused = [...stepper.querySelectorAll('button')].findIndex(button => button === document.activeElement);
    fill(stepper, (walk || campaign.mutants.some(undetected)) && [
      walk?.place,
      el('button', {class: 'button', title: `Previous ${which} (p)`, 'aria-label': `Previous ${which}`, onclick: keys.p}, '←'),
      el('button', {class: 'button', title: `Next ${which} (n)`, onclick: keys.n}, walk ? 'Next →' : 'Next undetected →')]);
    stepper.querySelectorAll('button')[focused]?.focus();
  };

  return {
    element: el('div', 'function', header, el('div', 'panes', panes.elements, inspector)),
    keys,
    follow(route) {
      const place = placeOf(campaign, route);
      if (place.routine !== routine || place.view !== view) return false;
      const block = routine.blocks?.find(({start}) => start === route.query.get('block'));
      const near = routine.mutants.filter(({address}) => block && Number(block.start) <= address && address < Number(block.end));
      current = place.mutant ?? (routine.mutants.length ? mostUrgent(near.length ? near : routine.mutants) : undefined);
      list = route.query.get('list') ?? '';
      walk = list && current ? walkThrough(mutantList(campaign), list, current) : undefined;
      showStepper();
      codeTab.href = current ? mutantLink(current, '', list) : functionLink(routine);
      graphTab.href = current ? mutantLink(current, 'graph', list) : functionLink(routine, 'graph');
      const hadFocus = inspector.contains(document.activeElement);
      fill(inspector, current ? inspect(campaign, current, view) : el('p', 'empty', 'This function has no mutants.'));
      inspector.scrollTop = 0;
      if (hadFocus) /** @type {HTMLElement | undefined} */ ([...inspector.querySelectorAll('.selected')].pop())?.focus({preventScroll: true});
      panes.select(current, block);
      return true;
    },
  };
}
