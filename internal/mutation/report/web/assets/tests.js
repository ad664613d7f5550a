// Which tests matter: the view that --all-kills adds, and the names of a framework's tests wherever they appear.

/** @typedef {{name: string, test: number, elsewhere?: boolean}} NamedTest */
/** @typedef {'needed' | 'redundant' | 'detects_nothing'} Role */
/** @typedef {NamedTest & {kills: number, unique_kills: number, role: Role, covered_by?: number}} TestCase */
/** @typedef {TestCase & {index: number, survivors: number}} TestRow */

/** @type {Record<Role, {label: string, tone: string, caption: string}>} */
const roles = {
  needed: {label: 'Keep the score', tone: 'green', caption: 'together detect all that the tests do'},
  redundant: {label: 'Redundant', tone: 'amber', caption: 'detect only what those do'},
  detects_nothing: {label: 'Detect nothing', tone: 'red', caption: 'pass with every mutant'},
};

/** @type {(campaign: Campaign, index: number) => string} the program of a named test, if that tells anything */
function programOf({data}, index) {
  const {name, test} = /** @type {NamedTest[]} */ (data.named_tests)[index];
  return data.tests.length > 1 && data.tests[test].name !== name ? data.tests[test].name : '';
}

/** @type {(campaign: Campaign, index: number) => string} */
function namedTestTitle(campaign, index) {
  const program = programOf(campaign, index);
  return campaign.data.named_tests?.[index].name + (program && ` (${program})`);
}

/** @type {Record<string, {label: string, test: (mutant: Mutant, index: number) => boolean}>} */
const testRelations = {
  kills: {label: 'Killed by', test: ({killingTests}, index) => killingTests.includes(index)},
  alone: {label: 'Killed only by', test: ({killingTests}, index) => killingTests.length === 1 && killingTests[0] === index},
  misses: {label: 'Survived in', test: ({status, reachingTests}, index) => status === 'survived' && reachingTests.includes(index)},
};

/** @type {(relation: string, index: number) => string} */
const namedTestLink = (relation, index) => linkTo(['mutants'], {named: `${relation}-${index}`});

/** @type {(mutant: Mutant, filter: string) => boolean} filter is a relation and a named test, such as "kills-3" */
function concernsTest(mutant, filter) {
  const [relation, index] = filter.split('-');
  return !Object.hasOwn(testRelations, relation) || testRelations[relation].test(mutant, Number(index));
}

/** @type {(campaign: Campaign, filter: string | null) => string[][]} the ways to look at the test that a link has chosen */
function namedTestChoices(campaign, filter) {
  const index = Number(filter?.split('-')[1]);
  if (!campaign.data.named_tests?.[index]) return [];
  return Object.entries(testRelations).filter(([relation]) => campaign.data.test_cases || relation === 'misses')
    .map(([relation, {label}]) => [`${relation}-${index}`, `${label} ${namedTestTitle(campaign, index)}`]);
}

/**
 * @param {Campaign} campaign
 * @param {string} title
 * @param {number[]} tests
 * @param {number} more how many the report has left out
 * @returns {HTMLElement | false}
 */
function namedTestList(campaign, title, tests, more) {
  const mostOpen = 5;
  const lines = tests.map(index => el('p', 'test-name wrap', el('code', '', campaign.data.named_tests?.[index].name), ' ', el('span', 'muted', programOf(campaign, index))));
  const rest = lines.slice(mostOpen);
  return tests.length > 0 && el('div', 'commands', el('h3', '', title), lines.slice(0, mostOpen), rest.length > 0 &&
    el('details', '', el('summary', '', `${number(rest.length + more)} more`), rest, more > 0 && el('p', 'muted', `and ${number(more)} longer ones`)));
}

/**
 * @param {TestCase[]} tests
 * @returns {HTMLElement}
 */
function roleFigures(tests) {
  return el('div', 'card', el('div', 'metrics', Object.entries(roles).map(([role, {label, tone, caption}]) => {
    const total = tests.filter(test => test.role === role).length;
    return el('div', 'metric', el('h2', '', label), el('p', `figure ${total ? 'toned ' + tone : 'muted'}`, number(total)), el('p', 'muted', caption));
  })));
}

/** @type {(campaign: Campaign) => HTMLElement | undefined} for the overview */
function testsDigest({data}) {
  const all = el('a', {class: 'link push', href: linkTo(['tests'])}, `All ${number(data.test_cases?.length ?? 0)} →`);
  return data.test_cases && section('Which tests matter', [all], roleFigures(data.test_cases));
}

/**
 * @param {Campaign} campaign
 * @returns {View}
 */
function testsView(campaign) {
  const {data} = campaign;
  /** @type {TestRow[]} */
  const rows = (data.test_cases ?? []).map((test, index) => ({...test, index, survivors: 0}));
  for (const mutant of campaign.mutants.filter(({status}) => status === 'survived')) {
    for (const index of mutant.reachingTests) rows[index].survivors++;
  }
  /** @type {(title: string, key: 'kills' | 'unique_kills' | 'survivors', relation: string, from?: 'tablet') => Column<TestRow>} */
  const tally = (title, key, relation, from) => ({
    title, from, numeric: true, width: from ? '150px' : '76px', order: (a, b) => a[key] - b[key],
    cell: row => row[key] ? el('a', {class: 'listed', href: namedTestLink(relation, row.index), title: 'List them'}, number(row[key])) : el('span', 'muted', '0'),
  });
  /** @type {(remark: (row: TestRow) => string) => Column<TestRow>} */
  const naming = remark => ({
    title: 'Test', order: (a, b) => a.name.localeCompare(b.name),
    cell: row => [
      el('span', 'named', clipped(row.name, 'mono strong'), clipped(programOf(campaign, row.index), 'muted')),
      remark(row) && el('p', 'muted test-remark wrap', remark(row)),
    ],
  });
  const [kills, alone] = [tally('Detects', 'kills', 'kills'), tally('Alone', 'unique_kills', 'alone')];
  const survivors = rows.some(row => row.survivors) ? [tally('Survivors reached', 'survivors', 'misses', 'tablet')] : [];
  /** @type {(role: Role, title: string, beside: string, columns: Column<TestRow>[], order: (a: TestRow, b: TestRow) => number) => Child} */
  const listing = (role, title, beside, columns, order) => {
    const chosen = rows.filter(row => row.role === role).sort(order);
    return chosen.length > 0 && section(title, beside, dataTable([...columns, ...survivors], chosen, {pageSize: 20}));
  };
  const element = el('div', 'column',
    el('section', 'section',
      el('header', '', el('h1', '', 'Which tests matter'), el('p', 'muted', `${count(rows.length, 'test')}, each run against every mutant that it reaches`)),
      roleFigures(rows),
      el('p', 'notice grey', data.worth_caveat,
        data.unnamed_kills > 0 && ` No one test accounts for ${count(data.unnamed_kills, 'detected mutant')}, which the small set may therefore miss.`)),
    listing('detects_nothing', 'Tests that detect nothing', 'One that runs the mutated code may lack an assertion',
      [naming(row => row.elsewhere ? 'Runs none of the mutated code' : '')], (a, b) => Number(!!a.elsewhere) - Number(!!b.elsewhere) || b.survivors - a.survivors),
    listing('redundant', 'Redundant tests', 'All of them could go at once',
      [naming(row => row.covered_by === undefined ? '' : `${namedTestTitle(campaign, row.covered_by)} detects all of these`), kills], (a, b) => a.index - b.index),
    listing('needed', 'A small set that keeps the score', 'Those that alone detect the most come first',
      [naming(() => ''), kills, alone], (a, b) => b.unique_kills - a.unique_kills));
  return {element, tab: 'tests'};
}
