// The first view: the three metrics, where a new test would do most, and the weakest functions.

/**
 * @param {Campaign} campaign
 * @returns {View}
 */
function overview(campaign) {
  const {data} = campaign;
  const size = `${count(data.summary.mutants, 'mutant')} in ${count(campaign.functions.length, 'function')}`;
  const element = el('div', 'column',
    el('section', 'section',
      el('header', '', el('h1', '', data.title), el('p', 'muted', size + (data.rules && `, judged by ${data.rules}`))),
      data.baseline && baselineNotice(data.baseline),
      data.notes?.map(note => el('p', 'notice grey', note)),
      scoreCard(campaign),
      data.solved && solvedNotice(data.solved, data.new_tests_caveat)),
    nextTests(campaign),
    testsDigest(campaign),
    section('Functions', 'Most undetected mutants first', functionTable(campaign)),
    curvesSection(campaign),
    data.stale_waivers && section('Stale waivers', 'These can be removed', dataTable([
      {title: 'Place', cell: ({source}) => el('code', 'wrap', `${source.file}:${source.line}`)},
      {title: 'Waiver', cell: ({waiver}) => el('code', 'wrap', waiver)},
      {title: 'Why', cell: ({why}) => capital(why)},
    ], data.stale_waivers, {pageSize: 10})),
    testsSection(campaign),
    leftOutSection(campaign),
    el('footer', 'muted wrap', el('p', '', `goldrun ${data.version}`),
      data.objects.map(object => el('p', 'mono', `${object.path}  SHA-256 ${object.sha256}`))));
  return {element, tab: ''};
}

/**
 * @param {NonNullable<Packed['baseline']>} baseline
 * @returns {HTMLElement}
 */
function baselineNotice(baseline) {
  const news = baseline.new
    ? el('a', {class: 'link', href: linkTo(['mutants'], {only: 'new'})}, count(baseline.new, 'new undetected mutant'))
    : el('strong', '', 'No new undetected mutants');
  return el('p', `notice ${baseline.new ? 'red' : 'green'}`, news,
    ` since ${baseline.path}; ${number(baseline.known)} known, ${number(baseline.fixed)} now detected.`);
}

/**
 * @param {NonNullable<Packed['solved']>} solved
 * @param {string} caveat
 * @returns {HTMLElement}
 */
function solvedNotice({files, tests, assertions, inputs, proofs, unknown, score}, caveat) {
  const settled = assertions + inputs + proofs;
  const means = [tests > 0 && `${count(tests, 'new test')} in ${files.join(', ')}`, assertions > 0 && 'the assertions'].filter(Boolean);
  return el('p', 'notice grey', el('strong', '', `Settled ${number(settled)} of ${count(settled + unknown, 'undetected mutant')}`),
    `: ${number(assertions)} by an assertion, ${number(inputs)} by a new input, ${number(proofs)} proved equivalent. `,
    assertions + inputs > 0 && [`With ${means.join(', and ')}, the score would be `,
      el('strong', '', percent(score)), `. ${caveat}`]);
}

/**
 * @param {Campaign} campaign
 * @returns {HTMLElement}
 */
function scoreCard(campaign) {
  const {summary} = campaign.data;
  const all = count(scored(summary), 'mutant');
  const captions = {
    instruction_coverage: `${number(summary.covered_instructions)} of ${count(summary.instructions, 'instruction')} run`,
    mutation_coverage: `${number(scored(summary) - summary.not_covered)} of ${all} reached`,
    score: `${number(summary.killed + summary.timeout)} of ${all} detected`,
  };
  const figures = [...metrics].reverse().map(({key, label}) => el('div', 'metric',
    el('h2', '', label),
    el('p', `figure ${key === 'score' ? 'toned ' + scoreTone(campaign, summary.score) : ''}`, hasMetric(summary, key) ? percent(summary[key]) : 'None'),
    el('p', 'muted', captions[key])));
  const present = /** @type {Status[]} */ (['killed', 'timeout', 'survived', 'not_covered', 'error', 'ignored', 'equivalent']).filter(status => summary[status]);
  /** @type {Partial<Record<Status, string | 0>>} */
  const remarks = {
    killed: summary.killed_by_crash && `${number(summary.killed_by_crash)} by a crash`,
    survived: summary.never_infected + summary.unnoticed && `${number(summary.never_infected)} need an input, ${number(summary.unnoticed)} an assertion`,
  };
  return el('div', 'card',
    el('div', 'metrics', figures),
    el('div', 'verdicts',
      el('div', {class: 'stack', 'aria-hidden': 'true'}, present.map(status => el('span', {class: statuses[status].tone, style: `flex-grow:${summary[status]}`}))),
      el('div', 'legend', present.map(status => el('a', {href: linkTo(['mutants'], {status})},
        statusDot(status), el('strong', '', number(summary[status])), statuses[status].label.toLowerCase(),
        !!remarks[status] && el('span', 'muted', `(${remarks[status]})`))))));
}

/**
 * The lines with the most undetected mutants, spread over the functions.
 * @param {Campaign} campaign
 * @returns {HTMLElement | undefined}
 */
function nextTests(campaign) {
  const places = 6;
  const open = campaign.mutants.filter(mutant => mutant.status === 'survived' || mutant.status === 'not_covered');
  const wanted = campaign.data.baseline?.new ? open.filter(mutant => mutant.isNew) : open;
  if (!wanted.length) return undefined;
  /** @type {(a: Mutant[], b: Mutant[]) => number} a decision that no test depends on comes before any arithmetic */
  const byWorth = (a, b) => Number(b.some(mutant => mutant.forced)) - Number(a.some(mutant => mutant.forced)) || b.length - a.length;
  const sites = [...groupBy(wanted, siteKey).values()].sort(byWorth);
  const turns = [...groupBy(sites, site => site[0].owner).values()].flatMap(own => own.map((site, turn) => ({site, turn})));
  const chosen = turns.sort((a, b) => a.turn - b.turn).slice(0, places).map(({site}) => site).sort(byWorth);
  const all = el('a', {class: 'link push', href: linkTo(['mutants'], {status: 'survived,not_covered'})}, `All ${number(open.length)} →`);
  return section('Test next', [el('p', 'muted', 'Where one test would do the most'), all],
    el('div', 'suggestions', chosen.map(site => suggestion(campaign, site))));
}

/**
 * @param {Campaign} campaign
 * @param {Mutant[]} site
 * @returns {HTMLElement}
 */
function suggestion(campaign, site) {
  const mutant = mostUrgent(site);
  const text = campaign.lineText(mutant);
  return el('a', {class: `card suggestion step ${statuses[mutant.status].tone}`, href: mutantLink(mutant)},
    el('span', 'suggestion-place', clipped(campaign.functions[mutant.owner].name, 'mono strong'), clipped(campaign.shortPlace(mutant), 'muted')),
    el('code', 'excerpt clip', text ? sourceExcerpt(text, campaign.data.files[mutant.file].language) : assembly(mutant.edits[0].before)),
    el('span', 'wrap', el('span', 'muted', 'Tests pass even if '), sentence(mutant.sentence)),
    mutant.reachingTests.length > 0 && clipped(`Reached by ${namedTestTitle(campaign, mutant.reachingTests[0])}`, 'muted test-remark'),
    el('span', 'suggestion-need', el('span', 'toned strong', adviceFor(mutant)?.need), el('span', 'muted', `${number(site.length)} undetected`)));
}

/**
 * @param {Campaign} campaign
 * @returns {HTMLElement}
 */
function functionTable(campaign) {
  /** @type {(title: string, key: keyof Summary, style: string, from?: 'tablet') => Column<Routine>} */
  const tally = (title, key, style, from) => ({
    title, from, numeric: true, width: from ? '104px' : '76px', order: (a, b) => a.summary[key] - b.summary[key],
    cell: routine => routine.summary[key]
      ? el('a', {class: `listed ${style}`, href: mutantsOfLink(routine, key === 'mutants' ? '' : key), title: 'List them'}, number(routine.summary[key]))
      : el('span', 'muted', '0'),
  });
  /** @type {Column<Routine>[]} */
  const columns = [
    {
      title: 'Function', order: (a, b) => a.name.localeCompare(b.name),
      cell: routine => el('a', {class: 'named', href: functionLink(routine)}, clipped(routine.name, 'mono strong'), clipped(campaign.shortPlace(routine) + (routine.version && ` in ${routine.version}`), 'muted')),
    },
    tally('Mutants', 'mutants', '', 'tablet'), tally('Survived', 'survived', 'toned red strong'), tally('Not covered', 'not_covered', 'toned amber strong', 'tablet'),
    ...metrics.map(({key, label}) => /** @type {Column<Routine>} */ ({
      title: label, numeric: true, width: 'var(--metered)', from: key === 'score' ? undefined : 'desktop', order: (a, b) => a.summary[key] - b.summary[key],
      cell: ({summary}) => hasMetric(summary, key)
        ? el('span', 'metered', meter(summary[key], key === 'score' ? scoreTone(campaign, summary.score) : 'grey'), el('span', key === 'score' ? 'strong' : '', percent(summary[key])))
        : el('span', 'muted', '–'),
    })),
  ];
  return dataTable(columns, campaign.weakest, {pageSize: 15, empty: 'No function was mutated.'});
}

/**
 * @param {Campaign} campaign
 * @returns {HTMLElement}
 */
function testsSection({data, mutants}) {
  const rows = data.tests.map((test, index) => ({...test, index, reached: 0, kills: 0}));
  for (const mutant of mutants) {
    for (const {test} of mutant.reachedBy) rows[test].reached++;
    if (mutant.kills.length) rows[mutant.kills[0].test].kills++;
  }
  return section('Tests', '', dataTable([
    {title: 'Test', cell: test => el('a', {href: linkTo(['mutants'], {test: String(test.index)})}, clipped(test.name, 'strong'))},
    {title: 'Command', from: 'tablet', cell: test => clipped(data.commands[test.index], 'mono')},
    {title: 'Judged by', from: 'desktop', cell: test => clipped(data.test_rules[test.index])},
    {title: 'Instructions run', from: 'desktop', numeric: true, width: '150px', cell: test => number(test.instructions)},
    {title: 'Mutants reached', from: 'tablet', numeric: true, width: '140px', cell: test => number(test.reached)},
    {title: 'First to detect', numeric: true, width: '130px', cell: test => number(test.kills)},
  ], rows, {pageSize: 10, empty: 'No test was run.'}));
}

/**
 * @param {Campaign} campaign
 * @returns {HTMLElement | undefined}
 */
function leftOutSection({data}) {
  return data.left_out && section('Left out', data.choice_note,
    data.left_out.some(part => part.guess) && el('p', 'notice amber', data.guess_note),
    dataTable([
      {title: 'Code', cell: part => capital(part.what)},
      {title: 'Functions', from: 'tablet', numeric: true, width: '104px', cell: part => part.functions ? number(part.functions) : 'all'},
      {title: 'Such as', from: 'tablet', width: '36%', cell: part => clipped(part.examples?.join(', ') ?? '', 'mono muted')},
      {title: 'To mutate some', cell: part => el('code', 'wrap', forReader(part.remedy ?? ''))},
    ], data.left_out),
    ...data.left_out.filter(part => part.files).map(part => el('p', 'muted', part.dropped
      ? `No test can reach what the linker dropped from ${part.files?.join(', ')}: ${part.examples?.join(', ')}`
      : `Files of ${part.what}: ${part.files?.join(', ')}`)));
}
