// findings.json, and what web.go adds to it.

/** @typedef {'defect' | 'feature' | 'undefined'} Kind */
/** @typedef {{name: string, value: string}} Field */
/** @typedef {{ending: string, message?: string, state: Field[] | null}} After */
/** @typedef {{mnemonic: string, opcode: string}} Opcode */
/** @typedef {{name: string, command?: string, driver?: boolean, emulated?: boolean, cpu?: string}} Side */
/**
 * @typedef {{id: string, title: string, kind: Kind, class: string, mnemonics: string[], opcodes: Opcode[], cases: number,
 *   known?: boolean, status?: string, classes?: string[],
 *   reproducer: string, source: string, executable?: string, bug_report: string, bytes: string,
 *   instruction: string, minimised: boolean, before: Field[] | null, reference: After, emulated: After, deviating: string[], run: Run}} Finding
 */
/**
 * @typedef {{emulator: Side, reference: Side, arch: string, seed: number, strategy: string, cases: number, compared: number,
 *   seconds: number, interrupted?: boolean, replayed?: boolean, dropped: number, findings: Finding[],
 *   table: {class: string, kind: Kind, opcodes: number, cases: number}[], tested: (Opcode & {cases: number})[],
 *   index: number, label: string, referenceLabel: string}} Run
 */
/**
 * @typedef {{title: string, goldrun: string, runs: Run[], classes: {class: string, name: string}[],
 *   labels: {emulator: string, reference: string}[]}} Results
 */

/** @type {Record<Kind, {label: string, tone: string, meaning: string}>} the gravest first */
const kinds = {
  defect: {label: 'Defect', tone: 'red', meaning: 'The manuals define the result, and the two sides differ.'},
  feature: {label: 'Feature', tone: 'blue', meaning: 'The two sides advertise different features, so they may differ.'},
  undefined: {label: 'Undefined', tone: 'amber', meaning: 'The manuals allow both results.'},
};
const kindOrder = /** @type {Kind[]} */ (Object.keys(kinds));

/** @type {(report: Results, name: string) => string} */
const className = (report, name) => capital(report.classes.find(each => each.class === name)?.name ?? name);

/** @type {(run: Run) => string} */
const runName = run => `${run.label}, ${run.arch}`;

/** @type {(finding: Finding, list?: string) => string} */
const findingLink = ({run, id}, list) => linkTo(['finding', run.index, id], {list});

/** @type {(finding: Finding) => HTMLElement} */
const kindBadge = ({kind}) => badge(kinds[kind].label, kinds[kind].tone);

/** @type {(bytes: string) => string} */
const spacedBytes = bytes => bytes.replace(/(..)(?!$)/g, '$1 ');
