// A function's source beside its disassembly, with the mutants on their lines.

/**
 * @typedef {object} Panes the middle of a function's view
 * @property {HTMLElement[]} elements
 * @property {(mutant: Mutant | undefined, block?: Block) => void} select shows a mutant, or else all of a block
 */

/**
 * The lines to show: the function's own, whole, and a little around each line that was inlined.
 * @param {Campaign} campaign
 * @param {Routine} routine
 * @param {Place[]} places
 * @returns {[number, number[]][]} for each file that has text, its own first
 */
function linesToShow(campaign, routine, places) {
  const context = 2;
  const longestGap = 12;
  const known = [routine, ...places].filter(place => campaign.lineText(place) !== undefined);
  return [...groupBy(known, place => place.file)].map(([file, used]) => {
    const numbers = [...new Set(used.map(place => place.line))].sort((a, b) => a - b);
    const text = campaign.linesOf(file);
    const shown = [];
    let previous = 0;
    for (const line of numbers) {
      const from = previous && line - previous <= longestGap ? previous + 1 : line - context;
      for (let next = Math.max(from, (shown.at(-1) ?? 0) + 1); next <= Math.min(line + context, text.length); next++) shown.push(next);
      previous = line;
    }
    return [file, shown];
  });
}

/**
 * @param {Mutant[]} mutants
 * @param {Instruction[]} instructions
 * @param {string} label
 * @param {Leaf[]} code
 * @returns {HTMLElement}
 */
function codeRow(mutants, instructions, label, code) {
  const run = instructions.filter(instruction => instruction.reachedBy.length).length;
  const coverage = !instructions.length ? '' : run === instructions.length ? 'run' : run ? 'partly-run' : 'not-run';
  const cells = [
    el('span', {class: `gutter ${coverage}`, title: coverage && capital(coverage.replace('-', ' '))}, label),
    el('code', '', code),
    el('span', 'tallies', tallies(mutants).map(({tone, text, meaning}) => el('span', {class: tone, title: meaning, role: 'img', 'aria-label': meaning}, text))),
  ];
  if (!mutants.length) return el('div', 'code-row', cells);
  const first = mostUrgent(mutants);
  return el('a', {class: `code-row step ${undetected(first) ? 'missed ' + statuses[first.status].tone : ''}`, href: mutantLink(first), tabindex: -1}, cells);
}

/**
 * Scrolls a pane, and nothing around it, so that an element is in view.
 * @param {Element | undefined} element
 */
function reveal(element) {
  const pane = element?.closest('.pane-body');
  if (!element || !pane) return;
  const inner = element.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  if (inner.top < outer.top + 24 || inner.bottom > outer.bottom - 24) pane.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.left < outer.left || inner.right > outer.right) pane.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
}

/**
 * @param {Child} title
 * @param {string} label
 * @param {Child} body
 * @returns {HTMLElement}
 */
function pane(title, label, body) {
  return el('section', {class: 'pane', 'aria-label': label}, el('header', 'pane-title', title), el('div', {class: 'pane-body steps', tabindex: 0}, body));
}

/**
 * Moves a class from the elements that have it to others.
 * @param {Element} root
 * @param {string} name
 * @param {(Element | undefined)[]} elements
 */
function moveClass(root, name, elements) {
  for (const element of root.querySelectorAll('.' + name)) element.classList.remove(name);
  for (const element of elements) element?.classList.add(name);
}

/**
 * @param {Campaign} campaign
 * @param {Routine} routine
 * @returns {Panes}
 */
function listing(campaign, routine) {
  /** @type {Instruction[]} */
  const code = campaign.rows(routine.code);
  const source = sourcePane(campaign, routine, code);
  const disassembly = disassemblyPane(campaign, routine, code);
  /** @type {(key: string) => (HTMLElement | undefined)[]} */
  const rowsOfLine = key => [source.rows.get(key), ...(disassembly.byLine.get(key) ?? [])];
  const elements = source.element ? [source.element, disassembly.element] : [disassembly.element];
  /** @type {(name: string, rows: (Element | undefined)[]) => void} */
  const mark = (name, rows) => elements.forEach(element => moveClass(element, name, rows));
  for (const element of elements) {
    element.addEventListener('pointerover', event => {
      const key = /** @type {HTMLElement} */ (event.target).closest('.code-row')?.getAttribute('data-line');
      mark('pointed', key ? rowsOfLine(key) : []);
    });
    element.addEventListener('pointerleave', () => mark('pointed', []));
  }
  return {
    elements,
    select(mutant, block) {
      const rows = mutant ? [source.rows.get(lineKey(mutant)), ...[...mutant.edits, ...mutant.copiedEdits.filter(edit => edit.place.includes(routine.object))].map(edit => disassembly.rows.get(edit.address))] : [];
      mark('related', mutant?.line ? rowsOfLine(lineKey(mutant)) : []);
      mark('selected', rows);
      const inBlock = code.filter(({address}) => block && Number(block.start) <= address && address < Number(block.end));
      const blockRows = inBlock.flatMap(each => [source.rows.get(lineKey(each)), disassembly.rows.get(each.address)]);
      if (block) mark('related', blockRows);
      (block ? blockRows : rows).slice(0, 2).forEach(reveal);
    },
  };
}

/**
 * @param {Campaign} campaign
 * @param {Routine} routine
 * @param {Instruction[]} code
 * @returns {{element?: HTMLElement, rows: Map<string, HTMLElement>}}
 */
function sourcePane(campaign, routine, code) {
  const mutants = groupBy(routine.mutants, lineKey);
  const instructions = groupBy(code, lineKey);
  const files = linesToShow(campaign, routine, [...code, ...routine.mutants]);
  const rows = new Map();
  if (!files.length) return {rows};
  const body = files.flatMap(([file, lines], fileNumber) => lines.flatMap((line, index) => {
    const key = lineKey({file, line});
    const row = codeRow(mutants.get(key) ?? [], instructions.get(key) ?? [], String(line), sourceLine(campaign.data.files[file], line));
    if (campaign.data.files[file].removed?.includes(line)) {
      row.lastElementChild?.append(el('span', {class: 'muted', title: 'The optimiser has left no code of this statement, so it has no mutant'}, 'optimised away'));
    }
    row.dataset.line = key;
    rows.set(key, row);
    if (index === 0 && fileNumber > 0) return [el('h3', 'code-break', clipped(`Inlined from ${campaign.data.files[file].path}`)), row];
    return index > 0 && lines[index - 1] !== line - 1 ? [el('div', 'code-break', '⋯'), row] : [row];
  }));
  return {element: pane(clipped(campaign.data.files[files[0][0]].path), 'Source', body), rows};
}

/**
 * @param {Campaign} campaign
 * @param {Routine} routine
 * @param {Instruction[]} code
 * @returns {{element: HTMLElement, rows: Map<number, HTMLElement>, byLine: Map<string, HTMLElement[]>}}
 */
function disassemblyPane(campaign, routine, code) {
  const mutants = groupBy(routine.mutants, mutant => mutant.address);
  const starts = new Set(routine.blocks?.map(block => Number(block.start)));
  const rows = new Map();
  const body = code.map((instruction, index) => {
    const row = codeRow(mutants.get(instruction.address) ?? [], [instruction], instruction.address.toString(16), assembly(instruction.text));
    row.classList.toggle('block-start', index > 0 && starts.has(instruction.address));
    if (instruction.line) Object.assign(row, {title: visible(campaign.fullPlace(instruction))}).dataset.line = lineKey(instruction);
    rows.set(instruction.address, row);
    return row;
  });
  const data = [...mutants].filter(([address]) => !rows.has(address)).map(([address, own]) => {
    rows.set(address, codeRow(own, [], address.toString(16), assembly(own[0].edits[0].before)));
    return rows.get(address);
  });
  const missing = routine.line > 0 && campaign.lineText(routine) === undefined;
  const element = pane(['Disassembly', clipped(routine.object, 'muted')], 'Disassembly', [
    missing && el('p', 'notice grey no-source', `${campaign.data.files[routine.file].path} is missing, or is not the file that was compiled. If it has moved, say where with --source-map OLD=NEW.`),
    body, data.length > 0 && [el('h3', 'code-break', 'Data'), ...data]]);
  element.classList.add('disassembly');
  return {element, rows, byLine: groupBy(body, row => row.dataset.line ?? '')};
}
