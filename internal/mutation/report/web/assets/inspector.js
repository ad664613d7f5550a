// The side panel of a function: one mutant in full, and its neighbours.

/**
 * @param {Campaign} campaign
 * @param {Mutant} mutant
 * @param {string} view
 * @returns {Child}
 */
function inspect(campaign, mutant, view) {
  const {data} = campaign;
  const advice = adviceFor(mutant);
  const text = campaign.lineText(mutant);
  const copies = campaign.copiesOf(mutant);
  const neighbours = campaign.functions[mutant.owner].mutants.filter(other => siteKey(other) === siteKey(mutant));
  const reachedBy = mutant.reachedBy.map(reach => data.tests[reach.test].name + (reach.case ? ` (from case ${number(reach.case)})` : ''));
  return [
    el('div', 'section',
      el('div', 'row', statusBadge(mutant), !!mutant.isNew && badge('New', 'red'), el('a', {class: 'mono muted push', href: mutantLink(mutant), title: 'The link to this mutant'}, '#' + mutant.id)),
      el('h2', 'wrap', sentence(capital(mutant.sentence))),
      el('div', 'change',
        text && !mutant.changed && el('code', 'change-source', sourceExcerpt(text, data.files[mutant.file].language, mutant.column)),
        mutant.changed && [el('code', 'red removed', mutant.original), el('code', 'green added', mutant.changed)],
        mutant.changes.map(edit => [el('code', 'red removed', edit.before), el('code', 'green added', edit.after)])),
      el('p', `notice wrap ${statuses[mutant.status].tone}`, mutant.remedy ? capital(mutant.remedy) + '.'
        : advice ? [el('strong', '', advice.need + '. '), advice.why] : capital(mutant.outcome)),
      mutant.newTest && el('div', 'commands', el('h3', '', `The new test, from ${mutant.testFile}`), el('pre', 'new-test', el('code', '', mutant.newTest))),
      facts([
        ['Name', mutant.name],
        ['Place', mutant.line > 0 && campaign.fullPlace(mutant)],
        ['Mutator', mutant.edits.map(edit => el('p', '', el('code', '', `${edit.class} ${edit.mutator}`), el('span', 'muted', ` at ${hex(edit.address)}`)))],
        ['Also at', mutant.copiedEdits.length > 0 && mutant.copiedEdits.map(edit =>
          el('p', 'wrap', el('span', 'muted', `${edit.place}: `), el('code', '', `${edit.before}  →  ${edit.after}`)))],
        ['Reached by', reachedBy.length > 6 ? el('details', '', el('summary', '', count(reachedBy.length, 'test')), reachedBy.join(', ')) : reachedBy.join(', ')],
      ])),
    namedTestList(campaign, 'Tests that reach it, the shortest first', mutant.reachingTests, mutant.moreReachingTests),
    namedTestList(campaign, 'Killed by', mutant.killingTests, 0),
    commandsFor(campaign, mutant),
    copies.length > 1 && mutantMenu(`${number(copies.length)} copies of this change`, copies, mutant, view,
      copy => `${hex(copy.address)} in ${campaign.functions[copy.owner].name}: ${statuses[copy.status].label.toLowerCase()}`),
    neighbours.length > 1 && mutantMenu(`${count(neighbours.length, 'mutant')} on this ${mutant.line ? 'line' : 'instruction'}`,
      neighbours.sort(byUrgency), mutant, view, other => sentence(other.sentence)),
  ];
}

/**
 * @param {Campaign} campaign
 * @param {Mutant} mutant
 * @returns {HTMLElement}
 */
function commandsFor({data}, mutant) {
  const which = shellWord(mutant.id) + data.from;
  const test = (mutant.kills[0] ?? mutant.reachedBy[0])?.test ?? 0;
  /** @type {(title: string, line: string) => Leaf[]} */
  const titled = (title, line) => [el('h3', '', title), command(forReader(line))];
  return el('div', 'commands',
    titled('Replay', `goldrun run --mutant ${which} ${data.commands?.[test] ?? ''}`.trim()),
    undetected(mutant)
      ? titled('Waive', `goldrun waive ${which} --reason 'WHY'`)
      : mutant.edits.every(edit => edit.patchable) && titled('Patch', `goldrun patch ${which} --output mutant.elf`));
}

/**
 * @param {string} title
 * @param {Mutant[]} mutants
 * @param {Mutant | undefined} current
 * @param {string} view
 * @param {(mutant: Mutant) => Child} describe
 * @returns {HTMLElement}
 */
function mutantMenu(title, mutants, current, view, describe) {
  const list = el('ul', 'menu steps');
  const more = paged(list, mutants, mutant => el('li', '',
    el('a', {class: `step ${mutant === current ? 'selected' : ''}`, href: mutantLink(mutant, view)},
      statusDot(mutant.status), el('span', 'unseen', statuses[mutant.status].label), el('span', 'wrap', describe(mutant)))), 40);
  return el('div', 'commands', el('h3', '', title), list, more);
}
