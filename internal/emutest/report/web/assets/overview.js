// The first view: each run in short, Table II of the paper, and the gravest findings.

/**
 * @param {Results} report
 * @returns {View}
 */
function overview(report) {
  const {runs} = report;
  const gravest = runs.flatMap(run => run.findings.filter(finding => finding.kind === 'defect' && !finding.known).slice(0, Math.ceil(8 / runs.length)));
  const element = el('div', 'column',
    el('section', 'section',
      el('header', '', el('h1', '', report.title), el('p', 'muted', 'against ' + [...new Set(runs.map(run => run.referenceLabel))].join(', '))),
      el('div', 'runs', runs.map(runCard))),
    tableTwo(report),
    gravest.length > 0 && section('Gravest defects', el('a', {class: 'link push', href: linkTo(['findings'])}, 'All findings →'), findingTable(report, gravest)),
    el('footer', 'muted', `goldrun ${report.goldrun}`));
  return {element, tab: ''};
}

/**
 * @param {Run} run
 * @returns {HTMLElement}
 */
function runCard(run) {
  const regressed = run.findings.filter(finding => finding.status === 'regressed').length;
  const known = run.findings.filter(finding => finding.known).length;
  /** @type {Record<Kind, string>} */
  const captions = {defect: 'Defects', feature: 'Feature differences', undefined: 'In undefined behaviour'};
  const figures = kindOrder.map(kind => {
    const total = run.findings.filter(finding => finding.kind === kind).length;
    const tone = kind === 'defect' ? `toned ${total ? 'red' : 'green'}` : '';
    return el('a', {href: linkTo(['findings'], {run: String(run.index), kind})}, el('p', `figure ${tone}`, number(total)), el('p', 'muted', captions[kind]));
  });
  const remarks = [
    run.reference.emulated && 'Two emulators were compared: a deviation can be the fault of either.',
    run.interrupted && 'Interrupted: these are the findings so far.',
    regressed > 0 && `${count(regressed, 'finding')} regressed since the baseline.`,
    known > 0 && `The baseline has ${count(known, 'finding')} of these.`,
  ];
  return el('div', 'card padded section',
    el('header', '', el('h2', 'wrap', run.label), badge(run.arch, 'grey')),
    el('div', 'figures', figures),
    el('p', 'muted', `${count(run.compared, 'case')} of ${count(run.tested.length, 'opcode')} compared in ${run.seconds.toFixed(1)} s` +
      `${run.replayed ? ', with a recording' : ''}, seed ${run.seed}`),
    remarks.map(text => text && el('p', 'notice grey', text)));
}

/** @type {(run: Run, kind: Kind) => number} one opcode may be in several classes */
const distinctOpcodes = (run, kind) =>
  new Set(run.findings.flatMap(finding => finding.kind === kind ? finding.opcodes.map(each => JSON.stringify(each)) : [])).size;

/**
 * @param {Results} report
 * @returns {HTMLElement}
 */
function tableTwo(report) {
  const holder = el('div', 'card scrolls');
  /** @type {(kind: Kind) => void} */
  const show = kind => {
    buttons.forEach((button, index) => { button.ariaPressed = String(kindOrder[index] === kind); });
    /** @type {(run: Run, name: string) => HTMLElement[]} one class, or all of them */
    const cells = (run, name) => /** @type {const} */ (['opcodes', 'cases']).map(measure => {
      const sum = run.table.filter(row => row.kind === kind && (!name || row.class === name)).reduce((so, row) => so + row[measure], 0);
      const total = name || measure === 'cases' ? sum : distinctOpcodes(run, kind);
      const link = el('a', {href: linkTo(['findings'], {run: String(run.index), kind, class: name}), class: measure === 'opcodes' && `toned strong ${kinds[kind].tone}`}, number(total));
      return el('td', `number ${measure}`, total ? link : el('span', 'muted', '0'));
    });
    fill(holder, el('table', 'table-two',
      el('thead', '',
        el('tr', '', el('th', {rowspan: 2, scope: 'col'}, 'What differs'), report.runs.map(run => el('th', {colspan: 2, scope: 'colgroup', class: 'number opcodes run-name'}, runName(run)))),
        el('tr', '', report.runs.map(() => [el('th', {scope: 'col', class: 'number opcodes'}, 'Opcodes'), el('th', {scope: 'col', class: 'number'}, 'Cases')]))),
      el('tbody', '', report.classes.map(each => el('tr', '', el('th', {scope: 'row'}, capital(each.name)), report.runs.map(run => cells(run, each.class))))),
      el('tfoot', '', el('tr', '', el('th', {scope: 'row', title: 'An opcode that is in several classes counts once'}, 'Total'), report.runs.map(run => cells(run, ''))))));
  };
  const buttons = kindOrder.map(kind => el('button', {class: `button small ${kinds[kind].tone}`, onclick: () => show(kind)}, el('span', 'dot'), kinds[kind].label));
  show('defect');
  return section('Deviations by class', el('div', 'row push', buttons), holder);
}
