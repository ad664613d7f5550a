// One finding: the state before, both states after with the differing bits marked, and the reproducer.

/** @type {[RegExp, string][]} registers, and the names of their bits from bit 0 up */
const bitNames = [
  [/^[re]flags$/, 'CF . PF . AF . ZF SF TF IF DF OF . . NT . RF VM AC VIF VIP ID'],
  [/^fsw$/, 'IE DE ZE OE UE PE SF ES C0 C1 C2 TOP TOP TOP C3 B'],
  [/^mxcsr$/, 'IE DE ZE OE UE PE DAZ IM DM ZM OM UM PM RC RC FZ'],
  [/^[acx]psr$/, '. . . . . . . . . . . . . . . . GE GE GE GE . . . . . . . Q V C Z N'],
  [/^fpscr$/, 'IOC DZC OFC UFC IXC . . IDC . . . . . . . . . . . . . . RM RM FZ DN AHP QC V C Z N'],
];

/** @type {(field: Field) => boolean} memory lists its bytes in address order, and a register is one number */
const isMemory = ({name}) => name.startsWith('[');

/**
 * Hex digits in groups, with those marked that differ from another value's.
 * @param {Field | undefined} field
 * @param {Field | undefined} other
 * @returns {Leaf[]}
 */
function digits(field, other) {
  if (!field) return [];
  const {value} = field;
  const group = 8;
  const zeros = isMemory(field) ? 0 : value.search(/[^0]|.$/);
  return [...value].flatMap((digit, index) => [
    index > 0 && (isMemory(field) ? index : value.length - index) % group === 0 && ' ',
    other && other.value[index] !== digit ? el('mark', '', digit) : index < zeros ? el('span', 'leading', digit) : digit,
  ]);
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function stateTable({before, reference, emulated, deviating, run}) {
  const titles = ['Before', `After, on ${run.referenceLabel}`, `After, in ${run.label}`];
  /** @type {(...values: Child[]) => HTMLElement[]} a phone shows them one below the other, each with its title */
  const cells = (...values) => values.map((value, index) => el('td', {class: ['', 'green', 'red'][index], 'data-title': ['Before', 'Reference', 'Emulator'][index]}, value));
  const rows = (before ?? []).map((field, index) => {
    const [wanted, got] = [reference.state?.[index], emulated.state?.[index]];
    if (isMemory(field) && !/[^0]/.test(field.value + (wanted?.value ?? '') + (got?.value ?? ''))) return undefined;
    return el('tr', deviating.includes(field.name) ? 'deviates' : '', el('th', {scope: 'row'}, field.name),
      cells(digits(field, undefined), digits(wanted, got), digits(got, wanted)));
  });
  /** @type {(after: After, other: After) => Leaf} */
  const ending = (after, other) => after.ending === other.ending ? after.ending : el('mark', '', after.ending);
  return el('div', 'card scrolls', el('table', 'states fixed',
    el('thead', '', el('tr', '', ['', ...titles].map(title => el('th', {scope: 'col'}, title)))),
    el('tbody', 'mono',
      el('tr', deviating.length ? '' : 'deviates', el('th', {scope: 'row'}, 'ending'),
        cells('', ending(reference, emulated), ending(emulated, reference))),
      rows)));
}

/**
 * The bytes of a field that differ, bit by bit.
 * @param {Field} wanted
 * @param {Field} got
 * @returns {HTMLElement}
 */
function bitTable(wanted, got) {
  const mostBytes = 4;
  /** @type {(field: Field) => number[]} */
  const bytesOf = ({value}) => (value.padStart(value.length + value.length % 2, '0').match(/../g) ?? []).map(pair => parseInt(pair, 16));
  const [left, right] = [bytesOf(wanted), bytesOf(got)];
  const differing = left.flatMap((byte, index) => byte === right[index] ? [] : [index]);
  const shown = differing.slice(0, mostBytes);
  const names = bitNames.find(([register]) => register.test(wanted.name))?.[1].split(' ') ?? [];
  const columns = shown.flatMap(index => [7, 6, 5, 4, 3, 2, 1, 0].map(bit => ({
    number: isMemory(wanted) ? bit : 8 * (left.length - 1 - index) + bit, values: [left[index] >> bit & 1, right[index] >> bit & 1], first: bit === 7,
  })));
  /** @type {(label: string, style: string, cell: (column: typeof columns[0]) => Leaf) => HTMLElement} */
  const row = (label, style, cell) => el('tr', style, el('th', {scope: 'row'}, label), columns.map(column => el('td', column.first ? 'first' : '', cell(column))));
  /** @type {(side: number) => (column: typeof columns[0]) => Leaf} */
  const value = side => ({values}) => values[0] === values[1] ? values[side] : el('mark', '', values[side]);
  return el('figure', 'card padded scrolls',
    el('figcaption', 'row', el('code', 'strong', wanted.name), differing.length > mostBytes && el('span', 'muted', `${mostBytes} of the ${differing.length} bytes that differ`)),
    el('table', 'bits mono',
      isMemory(wanted) && el('tr', 'muted', el('th', {scope: 'row'}, 'Byte'), shown.map(index => el('td', {class: 'first', colspan: 8}, '+' + index))),
      row('Bit', 'muted', column => column.number),
      names.length > 0 && row('Name', 'strong', column => names[column.number]?.replace('.', '')),
      row('Reference', 'green', value(0)), row('Emulator', 'red', value(1))));
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function reproducer({run, reproducer: program, executable = program, bytes, source, bug_report: bugReport, class: name}) {
  /** @type {(path: string, text: string) => HTMLElement} */
  const file = (path, text) => el('a', {class: 'link', href: './' + path.split('/').map(encodeURIComponent).join('/')}, text);
  const folder = program.slice(0, program.lastIndexOf('/'));
  /** @type {(path: string) => string} */
  const nearby = path => shellWord('.' + path.slice(folder.length));
  /** @type {(side: Side) => HTMLElement} */
  const runs = ({command: prefix = '', driver}) => {
    if (driver) return command(`goldrun emu test --driver ${shellWord(prefix)} --arch ${run.arch} --bytes ${bytes}`);
    // These commands need the files that lie beside the reproducer.
    if (prefix.includes('{image}')) return command(`cd ${shellWord(folder)} && ${prefix.replaceAll('{image}', nearby(program))}`);
    if (prefix.startsWith('./unicorn-driver')) return command(`cd ${shellWord(folder)} && ${prefix} ${nearby(executable)}`);
    return command(`${prefix} ${shellWord('./' + executable)}`.trim());
  };
  return section('Reproducer', [el('p', 'muted', `${executable === program ? 'A static program' : 'A bootable disk image'}; run it from this page’s folder`),
    el('div', 'legend push', file(program, 'Program'), file(source, 'Source'), file(bugReport, 'Bug report'))],
  el('div', 'card padded reproducer',
    el('h3', '', 'On the reference it exits 0'), runs(run.reference),
    el('h3', '', `In the emulator it ${{crash: 'crashes', hang: 'hangs'}[name] ?? 'exits 1'}`), runs(run.emulator)));
}

/**
 * @param {Results} report
 * @param {Finding} finding
 * @param {string} list
 * @returns {View}
 */
function findingView(report, finding, list) {
  const {run, reference, emulated} = finding;
  const mostFields = 4;
  const bits = (reference.state ?? []).flatMap((wanted, index) => {
    const got = emulated.state?.[index];
    return got && got.value !== wanted.value && finding.deviating.includes(wanted.name) ? [{wanted, got}] : [];
  });
  const elsewhere = report.runs.flatMap(other => other === run ? [] : other.findings.filter(({id}) => id === finding.id));
  const walk = walkThrough(findingList(report), list, finding);
  const [previous, next] = walk ? [walk.previous, walk.next] : [-1, 1].map(step => run.findings[run.findings.indexOf(finding) + step]);
  /** @type {(other: Finding | undefined) => () => void} */
  const go = other => () => other && location.replace(findingLink(other, list));
  const element = el('div', 'column',
    el('section', 'section',
      el('div', 'row', kindBadge(finding), finding.known && badge('In the baseline', 'grey'),
        finding.status === 'regressed' && badge('Regressed', 'red'), finding.status === 'newly_seen' && badge('Newly seen', 'amber'),
        el('span', 'muted', kinds[finding.kind].meaning), el('span', 'push'), walk?.place,
        previous && el('button', {class: 'button', title: 'Previous finding (p)', 'aria-label': 'Previous finding', onclick: go(previous)}, '←'),
        next && el('button', {class: 'button', title: 'Next finding (n)', onclick: go(next)}, 'Next →')),
      el('h1', '', finding.title),
      el('div', 'card padded', facts([
        ['Instruction', el('code', 'strong', finding.instruction)],
        ['Bytes', el('code', '', spacedBytes(finding.bytes))],
        ['Emulator', runName(run)],
        ['Class', classesOf(finding).map(name => className(report, name)).join(', ')],
        ['Last words', emulated.message && el('code', '', emulated.message)],
        ['Finding', [el('code', '', finding.id), `, ${count(finding.cases, 'case')}${finding.minimised ? '' : ', not minimised'}`]],
        ['Affects', finding.mnemonics.length > 1 && el('code', '', finding.mnemonics.join(' '))],
        ['Also in', elsewhere.length > 0 && el('span', 'legend', elsewhere.map(other => el('a', {class: 'link', href: findingLink(other)}, runName(other.run))))],
      ]))),
    bits.length > 0 && section('Differing bits', bits.length > mostFields ? `${mostFields} of ${bits.length} fields` : '',
      el('div', 'row', bits.slice(0, mostFields).map(({wanted, got}) => bitTable(wanted, got)))),
    section('State', 'In hex, with this finding’s rows shaded. Other registers are as in a new process, and zeroed memory is left out.', stateTable(finding)),
    reproducer(finding));
  return {element, tab: 'findings', keys: {n: go(next), p: go(previous)}};
}
