// The report, unpacked from what data.go wrote.

/** @typedef {'survived' | 'not_covered' | 'error' | 'killed' | 'timeout' | 'ignored' | 'equivalent'} Status */
/**
 * @typedef {Record<Status | 'mutants' | 'score' | 'instruction_coverage' | 'mutation_coverage' | 'killed_by_crash' |
 *   'never_infected' | 'unnoticed' | 'instructions' | 'covered_instructions', number>} Summary
 */
/** @typedef {{columns: string, cells: number[]}} Table */
/** @typedef {{test: number, case?: number}} Reach */
/** @typedef {{path: string, language: string, text: string, removed?: number[], lines?: string[], tokens?: Token[][]}} SourceFile */
/** @typedef {{file: number, line: number}} Place a line of 0 means that there is no source */
/** @typedef {Place & {address: number, text: string, reachedBy: Reach[]}} Instruction */
/** @typedef {{start: string, end: string, successors?: {to: string, kind: string}[]}} Block */
/** @typedef {{class: string, mutator: string, address: number, before: string, after: string, patchable: number, place: string}} Edit one of a further copy has a place */
/**
 * @typedef {Place & {index: number, name: string, version: string, object: string, address: number, summary: Summary, code: Table,
 *   blocks: Block[] | null, mutants: Mutant[]}} Routine a function of the program
 */
/**
 * @typedef {Place & {id: string, name: string, owner: number, column: number, status: Status, survival: string,
 *   outcome: string, sentence: string, original: string, changed: string,
 *   isNew: number, forced: number, group: number, reachedBy: Reach[], kills: Reach[],
 *   killingTests: number[], reachingTests: number[], moreReachingTests: number,
 *   remedy: string, newTest: string, testFile: string, editCount: number, edits: Edit[], changes: Edit[], copiedEdits: Edit[], address: number, searchText?: string}} Mutant
 */
/** @typedef {{cases: number, instruction_coverage: number, mutation_coverage: number, score: number}} Point */
/** @typedef {{test?: string, cases: number, points: Point[]}} Curve */
/**
 * @typedef {object} Packed
 * @property {string} title
 * @property {string} version
 * @property {string} from the flag that points a command at this campaign
 * @property {Summary} summary
 * @property {{name: string, path: string, sha256: string}[]} objects
 * @property {{name: string, instructions: number, cases?: number}[]} tests
 * @property {string[]} commands for each test
 * @property {string[]} test_rules
 * @property {string} rules
 * @property {{what: string, functions: number, examples?: string[], guess?: boolean, remedy?: string, files?: string[], dropped?: boolean}[]} [left_out]
 * @property {string} guess_note
 * @property {string} choice_note
 * @property {string[]} [notes]
 * @property {Curve[]} [curves]
 * @property {{test: string, case: number, kills: number}[]} [killing_cases]
 * @property {{source: {file: string, line: number}, waiver: string, why: string}[]} [stale_waivers]
 * @property {{path: string, new: number, known: number, fixed: number}} [baseline]
 * @property {{files: string[], tests: number, assertions: number, inputs: number, proofs: number, unknown: number, score: number}} [solved]
 * @property {string} new_tests_caveat
 * @property {number} good_score
 * @property {number} fair_score
 * @property {SourceFile[]} files
 * @property {Routine[]} functions
 * @property {number[]} weakest
 * @property {Table} mutants
 * @property {Table} edits
 * @property {string[]} strings
 * @property {Reach[][]} reaches
 * @property {NamedTest[]} [named_tests]
 * @property {TestCase[]} [test_cases]
 * @property {number[][]} test_lists
 * @property {string} worth_caveat
 * @property {number} unnamed_kills
 */

/** @type {Record<Status, {label: string, tone: string}>} those that most call for action first */
const statuses = {
  survived: {label: 'Survived', tone: 'red'},
  not_covered: {label: 'Not covered', tone: 'amber'},
  error: {label: 'Undecided', tone: 'violet'},
  killed: {label: 'Killed', tone: 'green'},
  timeout: {label: 'Timed out', tone: 'blue'},
  ignored: {label: 'Waived', tone: 'grey'},
  equivalent: {label: 'Equivalent', tone: 'grey'},
};
const statusOrder = /** @type {Status[]} */ (Object.keys(statuses));

/** @type {(mutant: Mutant) => boolean} */
const undetected = ({status}) => status === 'survived' || status === 'not_covered' || status === 'error';

/** @type {(summary: Summary) => number} */
const scored = summary => summary.mutants - summary.ignored - summary.equivalent;

/** @type {(mutant: Mutant) => number} a forced decision says most about the missing test, and a changed operand least */
const telling = ({forced, edits}) => forced ? 2 : ['OPTR', 'COND'].indexOf(edits[0].class);

/** @type {(a: Mutant, b: Mutant) => number} */
const byUrgency = (a, b) => statusOrder.indexOf(a.status) - statusOrder.indexOf(b.status) || b.isNew - a.isNew || telling(b) - telling(a);

/** @type {(place: Place) => string} */
const lineKey = ({file, line}) => `${file}:${line}`;

/** @type {(mutant: Mutant) => string} a mutant's source line, or without one its instruction */
const siteKey = mutant => mutant.line ? lineKey(mutant) : `${mutant.owner}@${mutant.address}`;

/** @type {(address: number) => string} */
const hex = address => '0x' + address.toString(16);

class Campaign {
  /** @param {Packed} data */
  constructor(data) {
    this.data = data;
    this.functions = data.functions;
    this.functions.forEach((routine, index) => Object.assign(routine, {index, mutants: []}));
    this.weakest = data.weakest.map(index => this.functions[index]);

    /** @type {Edit[]} */
    const edits = this.rows(data.edits);
    /** @type {Mutant[]} */
    const mutants = this.rows(data.mutants);
    let taken = 0;
    for (const mutant of mutants) {
      const own = edits.slice(taken, taken += mutant.editCount);
      mutant.edits = own.filter(edit => !edit.place);
      mutant.changes = mutant.edits.filter((edit, i, all) => all.findIndex(other => other.address === edit.address) === i);
      mutant.copiedEdits = own.filter(edit => edit.place);
      mutant.address = mutant.edits[0].address;
      this.functions[mutant.owner].mutants.push(mutant);
    }
    /** Those of the weakest function first, and each function's from top to bottom. */
    this.mutants = this.weakest.flatMap(routine =>
      routine.mutants.sort((a, b) => a.file - b.file || a.line - b.line || a.address - b.address));
  }

  /**
   * @param {Table} table
   * @returns {any[]}
   */
  rows({columns, cells}) {
    /** @type {Record<string, unknown[] | undefined>} */
    const lists = {'$': this.data.strings, '@': this.data.reaches, '#': this.data.test_lists};
    const fields = columns.split(' ').map(column => ({name: column.replace(/^[$@#]/, ''), values: lists[column[0]]}));
    const rows = [];
    for (let next = 0; next < cells.length;) {
      /** @type {Record<string, unknown>} */
      const row = {};
      for (const {name, values} of fields) row[name] = values ? values[cells[next++]] : cells[next++];
      rows.push(row);
    }
    return rows;
  }

  /** @type {(id: string) => Mutant | undefined} */
  find = id => this.mutants.find(mutant => mutant.id === id);

  /** @type {(mutant: Mutant) => Mutant[]} the same change at the same source position, this one included */
  copiesOf = ({group}) => this.mutants.filter(mutant => mutant.group === group);

  /**
   * @param {number} index
   * @returns {string[]}
   */
  linesOf(index) {
    const file = this.data.files[index];
    return file.lines ??= file.text ? file.text.replace(/\n$/, '').split('\n') : [];
  }

  /**
   * @param {Place} place
   * @returns {string | undefined}
   */
  lineText({file, line}) {
    return line ? this.linesOf(file)[line - 1] : undefined;
  }

  /**
   * @param {Place & {address: number}} place
   * @returns {string} the file's name and the line, or else the address
   */
  shortPlace({file, line, address}) {
    return line ? `${this.data.files[file].path.split('/').pop()}:${line}` : hex(address);
  }

  /**
   * @param {Place & {address: number}} place
   * @returns {string}
   */
  fullPlace({file, line, address}) {
    return line ? `${this.data.files[file].path}:${line}` : hex(address);
  }
}
