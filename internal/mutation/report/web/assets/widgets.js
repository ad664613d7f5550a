// Small parts that several views use.

/** @type {(value: number) => string} rounds down, so that only a whole is 100.0% */
const percent = value => (Math.floor(value * 10 + 1e-9) / 10).toFixed(1) + '%';

/** @type {{key: 'instruction_coverage' | 'mutation_coverage' | 'score', label: string, tone: string}[]} */
const metrics = [
  {key: 'instruction_coverage', label: 'Instruction coverage', tone: 'blue'},
  {key: 'mutation_coverage', label: 'Mutation coverage', tone: 'violet'},
  {key: 'score', label: 'Score', tone: 'green'},
];

/** @type {(summary: Summary, key: string) => boolean} */
const hasMetric = (summary, key) => (key === 'instruction_coverage' ? summary.instructions : scored(summary)) > 0;

/** @type {(campaign: Campaign, score: number) => string} */
const scoreTone = ({data}, score) => score >= data.good_score ? 'green' : score >= data.fair_score ? 'amber' : 'red';

/** @type {(value: number, tone: string) => HTMLElement} */
const meter = (value, tone) => el('span', `meter ${tone}`, el('span', {style: `width:${value}%`}));

/** @type {(mutant: Mutant) => HTMLElement} */
const statusBadge = ({status}) => badge(statuses[status].label, statuses[status].tone);

/** @type {(status: Status) => HTMLElement} */
const statusDot = status => el('span', {class: `dot ${statuses[status].tone}`, title: statuses[status].label});

/** @type {(mutant: Mutant, view?: string, list?: string) => string} */
const mutantLink = (mutant, view, list) => linkTo(['mutant', mutant.id], {view, list});

/** @type {(routine: Routine, view?: string) => string} */
const functionLink = (routine, view) => linkTo(['function', routine.index], {view});

/** @type {(routine: Routine, status?: string) => string} */
const mutantsOfLink = (routine, status) => linkTo(['mutants'], {function: String(routine.index), status});

/** @type {(text: string) => Leaf[]} a sentence, with what it has in backticks set as code */
const sentence = text => text.split(/`([^`]+)`/).map((part, index) => index % 2 ? el('code', 'inline', part) : part);

/**
 * @param {Mutant} mutant
 * @returns {{need: string, why: string} | undefined} what would detect it
 */
function adviceFor({status, survival}) {
  if (status === 'not_covered') return {need: 'Needs a test that gets here', why: 'No test runs this code.'};
  if (status !== 'survived') return undefined;
  if (survival === 'never_infected') return {need: 'Needs a new input', why: 'With the inputs that the tests give, it leaves the same results and memory as the original.'};
  if (survival === 'unnoticed') return {need: 'Needs a new assertion', why: 'It changed a result, or memory that outlives the call, and no test looked at the difference.'};
  return {need: 'Needs a new input or assertion', why: 'The tests run this code, and pass with the fault.'};
}

/**
 * Counts of the mutants on a row: one for each way to be undetected, one for the detected.
 * @param {Mutant[]} mutants
 * @returns {{tone: string, text: string, meaning: string}[]}
 */
function tallies(mutants) {
  const kinds = [
    {tone: 'red', sign: '✕', meaning: 'survived', of: ['survived']},
    {tone: 'amber', sign: '○', meaning: 'not covered', of: ['not_covered']},
    {tone: 'violet', sign: '?', meaning: 'undecided', of: ['error']},
    {tone: 'green', sign: '✓', meaning: 'detected', of: ['killed', 'timeout']},
    {tone: 'grey', sign: '=', meaning: 'waived or equivalent', of: ['ignored', 'equivalent']},
  ];
  return kinds.flatMap(({tone, sign, meaning, of}) => {
    const total = mutants.filter(mutant => of.includes(mutant.status)).length;
    return total ? [{tone, text: sign + total, meaning: `${total} ${meaning}`}] : [];
  });
}

/** @type {(mutants: Mutant[]) => Mutant} the one to show first */
const mostUrgent = mutants => mutants.reduce((best, mutant) => byUrgency(mutant, best) < 0 ? mutant : best);
