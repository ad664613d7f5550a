// The list of findings.

/**
 * @param {Results} report
 * @param {Finding[]} findings
 * @param {string} [list]
 * @returns {HTMLElement}
 */
function findingTable(report, findings, list) {
  /** @type {Column<Finding>[]} */
  const columns = [
    {title: 'Kind', width: '112px', cell: finding => [kindBadge(finding), finding.known && el('p', 'muted small-print', 'Known'),
      finding.status === 'regressed' && el('p', 'small-print', 'Regressed')]},
    {title: 'Finding', cell: finding => el('a', {href: findingLink(finding, list)}, el('p', 'wrap', finding.title), clipped(finding.mnemonics.join(' '), 'mono muted'))},
    {title: 'Class', from: 'tablet', width: '150px', cell: finding => className(report, finding.class)},
    {title: 'Emulator', from: 'desktop', width: '220px', cell: finding => [clipped(runName(finding.run)), clipped(finding.id, 'mono muted')]},
    {title: 'Cases', from: 'tablet', width: '100px', numeric: true, order: (a, b) => a.cases - b.cases, cell: finding => number(finding.cases)},
  ];
  return dataTable(columns, findings, {pageSize: 60, empty: 'No finding matches.'});
}

/** @type {(finding: Finding) => string[]} */
const classesOf = finding => finding.classes ?? [finding.class];

/**
 * A class's name finds that class, and bytes find the same with spaces and without.
 * @param {Results} report
 * @param {string} typed
 * @returns {(finding: Finding) => boolean}
 */
function findingSearch(report, typed) {
  const text = typed.trim().toLowerCase().replace(/\s+/g, ' ');
  const named = report.classes.find(each => each.name.toLowerCase() === text);
  if (named) return finding => classesOf(finding).includes(named.class);
  const bytes = /^[0-9a-f]{2}( ?[0-9a-f]{2})*$/.test(text) && text.replaceAll(' ', '');
  const found = searchFor(bytes || text);
  return finding => !!bytes && spacedBytes(finding.bytes).includes(spacedBytes(bytes)) || found([
    finding.id, finding.title, finding.instruction, runName(finding.run), ...finding.mnemonics, bytes ? '' : finding.bytes,
    ...classesOf(finding).flatMap(name => [name, className(report, name)]),
  ].join(' ').toLowerCase());
}

/**
 * @param {Results} report
 * @param {URLSearchParams} query
 * @returns {Finding[]} those that pass every filter but the one by kind
 */
function matchingFindings(report, query) {
  const [words, run, name, opcode] = ['q', 'run', 'class', 'opcode'].map(filter => query.get(filter) ?? '');
  const found = findingSearch(report, words);
  return report.runs.filter(each => !run || each.index === Number(run)).flatMap(each => each.findings.filter(finding =>
    (!name || classesOf(finding).includes(name)) &&
    (!opcode || finding.opcodes.some(other => squareName(squareOf(each.arch, other)) === opcode)) &&
    found(finding)));
}

/**
 * @param {Results} report
 * @returns {ListOptions<Finding>}
 */
function findingList(report) {
  return {
    path: 'findings', title: 'Findings', size: report.runs.reduce((sum, run) => sum + run.findings.length, 0),
    groupName: 'kind', groups: kindOrder.map(value => ({value, ...kinds[value]})), groupOf: (/** @type {Finding} */ finding) => finding.kind,
    menus: query => [
      {name: 'opcode', any: 'Any opcode', choices: query.getAll('opcode').map(opcode => [opcode, opcode])},
      {name: 'class', any: 'Any class', choices: report.classes.map(each => [each.class, capital(each.name)])},
      {name: 'run', any: 'Any emulator', choices: report.runs.length > 1 ? report.runs.map(run => [String(run.index), runName(run)]) : []},
    ],
    matching: query => matchingFindings(report, query),
    table: (findings, list) => findingTable(report, findings, list),
  };
}
