// The list of all mutants.

/** @type {Record<string, {label: string, test: (mutant: Mutant) => boolean}>} */
const kindFilters = {
  input: {label: 'Need a new input', test: mutant => mutant.status === 'survived' && mutant.survival === 'never_infected'},
  assertion: {label: 'Need a new assertion', test: mutant => mutant.status === 'survived' && mutant.survival === 'unnoticed'},
  new: {label: 'New since the baseline', test: mutant => !!mutant.isNew},
};

/**
 * @param {Campaign} campaign
 * @param {Mutant} mutant
 * @returns {string}
 */
function searchText(campaign, mutant) {
  return mutant.searchText ??= [
    mutant.id, mutant.name, campaign.functions[mutant.owner].name, campaign.fullPlace(mutant), mutant.sentence, mutant.outcome, campaign.lineText(mutant),
    ...mutant.edits.map(edit => `${edit.class} ${edit.mutator} ${hex(edit.address)} ${edit.before} ${edit.after}`),
  ].join(' ').toLowerCase();
}

/**
 * @param {Campaign} campaign
 * @param {URLSearchParams} query
 * @returns {Mutant[]} those that pass every filter but the one by status
 */
function matchingMutants(campaign, query) {
  const [words, only, mutantClass, test, owner, named] = ['q', 'only', 'class', 'test', 'function', 'named'].map(name => query.get(name) ?? '');
  const found = searchFor(words);
  return campaign.mutants.filter(mutant =>
    (!Object.hasOwn(kindFilters, only) || kindFilters[only].test(mutant)) &&
    (!owner || mutant.owner === Number(owner)) &&
    (!mutantClass || mutant.edits.some(edit => edit.class === mutantClass)) &&
    (!test || mutant.reachedBy.some(reach => reach.test === Number(test))) &&
    (!named || concernsTest(mutant, named)) &&
    (!words || found(searchText(campaign, mutant))));
}

/**
 * @param {Campaign} campaign
 * @returns {ListOptions<Mutant>}
 */
function mutantList(campaign) {
  const {summary, tests} = campaign.data;
  const classes = [...new Set(campaign.mutants.map(mutant => mutant.edits[0].class))].sort();
  const kinds = Object.entries(kindFilters).filter(([, {test}]) => campaign.mutants.some(test));
  const longestMenu = 500;
  /** @type {(chosen: string | null) => string[][]} */
  const functions = chosen => campaign.functions.filter(({index}) => campaign.functions.length <= longestMenu || String(index) === chosen)
    .map(({index, name, version}) => [String(index), name + (version && ` in ${version}`)]).sort((a, b) => a[1].localeCompare(b[1]));
  return {
    path: 'mutants', title: 'Mutants', size: summary.mutants, groupName: 'status', groupOf: (/** @type {Mutant} */ mutant) => mutant.status,
    groups: statusOrder.filter(status => summary[status]).map(value => ({value, ...statuses[value]})),
    menus: query => [
      {name: 'function', any: 'Any function', choices: functions(query.get('function'))},
      {name: 'only', any: 'Any kind', choices: kinds.map(([value, {label}]) => [value, label])},
      {name: 'class', any: 'Any class', choices: classes.map(name => [name, name])},
      {name: 'test', any: 'Any test', choices: tests.length > 1 || query.has('test') ? tests.map((test, index) => [String(index), `Reached by ${test.name}`]) : []},
      {name: 'named', any: 'Any named test', choices: namedTestChoices(campaign, query.get('named'))},
    ],
    matching: query => matchingMutants(campaign, query),
    table: (mutants, list) => mutantTable(campaign, mutants, list),
  };
}

/**
 * @param {Campaign} campaign
 * @param {Mutant[]} mutants
 * @param {string} list
 * @returns {HTMLElement}
 */
function mutantTable(campaign, mutants, list) {
  /** @type {Column<Mutant[]>[]} */
  const columns = [
    {title: 'Verdict', width: '116px', cell: ([mutant]) => [statusBadge(mutant), !!mutant.isNew && el('p', 'toned red strong small-print', 'New')]},
    {
      title: 'Fault',
      cell: ([mutant]) => el('a', {href: mutantLink(mutant, '', list)},
        el('p', 'wrap', mutant.name && `${mutant.name}: `, sentence(mutant.sentence)),
        clipped(mutant.changes.map(edit => `${edit.before}  →  ${edit.after}`).join('  |  '), 'mono muted'),
        clipped(`${campaign.functions[mutant.owner].name}, ${campaign.shortPlace(mutant)}`, 'on-phone mono strong')),
    },
    {
      title: 'Place', width: '38%', from: 'tablet',
      cell: ([mutant]) => [
        el('span', 'named', clipped(campaign.functions[mutant.owner].name, 'mono strong'), clipped(campaign.shortPlace(mutant), 'muted')),
        mutant.line > 0 && el('code', 'clip', sourceExcerpt(campaign.lineText(mutant) ?? '', campaign.data.files[mutant.file].language)),
      ],
    },
    {
      title: 'Mutant', width: '150px', from: 'desktop',
      cell: copies => [clipped(copies[0].id, 'mono'), copies.length > 1
        ? el('span', 'row copies', el('span', 'muted', `${copies.length} copies`), copies.slice(0, 4).map(copy => statusDot(copy.status)))
        : clipped(copies[0].edits[0].class, 'muted')],
    },
  ];
  return dataTable(columns, [...groupBy(mutants, mutant => mutant.group).values()], {pageSize: 60, empty: 'No mutant matches.'});
}
