// A function's control-flow graph, with coverage and verdicts.

/** @typedef {{instruction?: Instruction, text: string, mutants: Mutant[], marks: ReturnType<typeof tallies>}} BlockRow */
/** @typedef {{title: string, rows: BlockRow[], tone: string, covered: boolean, width: number, height: number}} Box */

const boxMetrics = {character: 6.9, row: 18, title: 24, padding: 10, longestText: 44, mostRows: 9, mostBlocks: 1500, leastReadable: 0.4};

/** @type {(text: string) => string} */
const fitted = text => text.length > boxMetrics.longestText ? text.slice(0, boxMetrics.longestText - 1) + '…' : text;

/**
 * @param {Campaign} campaign
 * @param {Instruction[]} instructions of one block
 * @param {Map<number, Mutant[]>} mutantsAt
 * @returns {Box}
 */
function blockBox(campaign, instructions, mutantsAt) {
  const covered = instructions.some(instruction => instruction.reachedBy.length);
  /** @type {BlockRow[]} */
  const rows = [];
  // A long block keeps its ends and the instructions with survivors. The others fold, with their counts.
  /** @type {BlockRow[]} */
  let folded = [];
  instructions.forEach((instruction, index) => {
    const mutants = mutantsAt.get(instruction.address) ?? [];
    const row = {instruction, text: fitted(visible(instruction.text)), mutants, marks: tallies(mutants)};
    if (instructions.length > boxMetrics.mostRows && index > 1 && index < instructions.length - 3 && !(covered && mutants.some(undetected))) {
      folded.push(row);
      return;
    }
    const hidden = folded.flatMap(each => each.mutants);
    rows.push(...folded.length > 1 ? [{text: `⋯ ${folded.length} more`, mutants: hidden, marks: tallies(hidden)}] : folded, row);
    folded = [];
  });
  const last = instructions[instructions.length - 1];
  const title = fitted(visible(hex(instructions[0].address) + (last.line ? '  ' + campaign.shortPlace(last) : '') + (covered ? '' : '  not run')));
  const longest = rows.reduce((most, row) => Math.max(most, row.text.length + row.marks.reduce((sum, mark) => sum + mark.text.length + 1.5, 1)), title.length);
  return {
    title, rows, covered, tone: !covered ? 'amber' : rows.some(row => row.mutants.some(undetected)) ? 'red' : 'green',
    width: Math.ceil(longest * boxMetrics.character) + 2 * boxMetrics.padding, height: boxMetrics.title + rows.length * boxMetrics.row + 8,
  };
}

/**
 * @param {Box} box
 * @param {Slot} slot
 * @param {string} href its code
 * @param {Map<Mutant, SVGElement>} rowOf gets the row of each mutant
 * @returns {SVGElement}
 */
function drawBox({title, rows, tone, covered, width, height}, slot, href, rowOf) {
  const {padding, row: rowHeight, title: titleHeight} = boxMetrics;
  const lines = rows.map(({instruction, text, mutants, marks}, index) => {
    const top = titleHeight + 4 + index * rowHeight;
    const parts = [
      svg('rect', {x: 1, y: top, width: width - 2, height: rowHeight}),
      svg('text', {x: padding, y: top + 13, class: !instruction && 'folded'},
        instruction ? tokenize(text, 'armasm').flat().map(token => svg('tspan', token.kind && `syntax-${token.kind}`, token.text)) : text),
      svg('text', {x: width - padding, y: top + 13, 'text-anchor': 'end'}, marks.map(mark => svg('tspan', `mark ${mark.tone}`, ' ' + mark.text))),
    ];
    if (!mutants.length) return svg('g', 'block-row', parts);
    const link = svg('a', {class: 'block-row step', href: mutantLink(mostUrgent(mutants), 'graph'), tabindex: -1},
      svg('title', '', marks.map(mark => mark.meaning).join(', ')), parts);
    for (const mutant of mutants) rowOf.set(mutant, link);
    return link;
  });
  return svg('g', {class: `block ${tone} ${covered ? '' : 'not-run'}`, transform: `translate(${Math.round(slot.x - width / 2)} ${slot.y})`},
    svg('a', {class: 'block-link', href, tabindex: -1}, svg('title', '', `${title}: show its code`),
      svg('rect', {class: 'block-body', width, height, rx: 7}),
      svg('path', {class: 'block-head', d: `M0 ${titleHeight}V7a7 7 0 0 1 7-7H${width - 7}a7 7 0 0 1 7 7V${titleHeight}z`}),
      svg('rect', {class: 'block-frame', width, height, rx: 7}),
      svg('text', {class: 'block-title', x: padding, y: 16}, title)),
    lines);
}

/**
 * Spreads the ends of edges along a side of their node, in the order of where they head.
 * @param {{node: Slot, towards: number}[]} ends
 * @returns {number[]} the x of each
 */
function ports(ends) {
  const byNode = groupBy(ends, end => end.node);
  return ends.map(({node, towards}) => {
    const headings = [...new Set(byNode.get(node)?.map(end => end.towards))].sort((a, b) => a - b);
    return node.x + (headings.indexOf(towards) - (headings.length - 1) / 2) * Math.min(56, node.width / (headings.length + 1));
  });
}

/**
 * @param {(Arc & {kind: string})[]} arcs
 * @param {Layout} layout
 * @param {Box[]} boxes
 * @returns {SVGElement[]}
 */
function drawEdges(arcs, {nodes, courses, layers}, boxes) {
  const exits = ports(arcs.map((arc, index) => ({node: nodes[arc.from], towards: (courses[index].lanes[0] ?? nodes[arc.to]).x})));
  const entries = ports(arcs.map((arc, index) => ({node: nodes[arc.to], towards: (courses[index].lanes.at(-1) ?? nodes[arc.from]).x})));
  return arcs.map((arc, index) => {
    const {back, lanes} = courses[index];
    const [from, to] = [nodes[arc.from], nodes[arc.to]];
    const [bend, turn] = [spacing.layer * 0.55, spacing.layer * 0.6];
    let [x, y] = [exits[index], layers[from.rank].bottom];
    let path = `M${x} ${from.y + from.height}V${y}`;
    /** @type {(nextX: number, nextY: number, leave: number, arrive: number) => void} */
    const curveTo = (nextX, nextY, leave, arrive) => {
      path += `C${x} ${y + leave} ${nextX} ${nextY + arrive} ${nextX} ${nextY}`;
      [x, y] = [nextX, nextY];
    };
    lanes.forEach((lane, step) => {
      const {top, bottom} = layers[lane.rank];
      if (!back) curveTo(lane.x, top, bend, -bend);
      else curveTo(lane.x, bottom, step === 0 ? turn : -bend, step === 0 ? turn : bend);
      path += `V${y = back ? top : bottom}`;
    });
    curveTo(entries[index], to.y - 7, back ? -turn : bend, back ? -turn : -bend);
    const run = boxes[arc.from].covered && boxes[arc.to].covered;
    const tag = {taken: 'T', exception: 'E'}[arc.kind];
    return svg('g', `edge ${back ? 'back' : ''} ${run ? '' : 'not-run'}`, svg('title', '', arc.kind.replace('_', ' ')),
      svg('path', {class: 'edge-line', d: path}), svg('path', {class: 'edge-head', d: `M${x - 4} ${y - 1}h8l-4 8z`}),
      tag && svg('g', {transform: `translate(${exits[index]} ${from.y + from.height + 2})`}, svg('circle', {r: 6.5}), svg('text', {y: 3.2}, tag)));
  });
}

/**
 * @param {Campaign} campaign
 * @param {Routine} routine
 * @returns {Panes & {keys?: Record<string, () => void>}}
 */
function graph(campaign, routine) {
  const blocks = routine.blocks ?? [];
  if (!blocks.length || blocks.length > boxMetrics.mostBlocks) {
    const why = blocks.length ? `${number(blocks.length)} blocks are too many to read as a picture; ‘goldrun cfg’ prints them.` : 'This is data, and has no graph.';
    return {elements: [pane('Control flow', 'Control flow', el('p', 'empty', why))], select() {}};
  }
  /** @type {Instruction[]} */
  const code = campaign.rows(routine.code);
  const mutantsAt = groupBy(routine.mutants, mutant => mutant.address);
  const boxes = blocks.map(block => {
    const [start, end] = [Number(block.start), Number(block.end)];
    return blockBox(campaign, code.filter(({address}) => address >= start && address < end), mutantsAt);
  });
  const indexOf = new Map(blocks.map((block, index) => [block.start, index]));
  const arcs = blocks.flatMap((block, from) => (block.successors ?? []).map(({to, kind}) => ({from, to: indexOf.get(to) ?? from, kind})));
  const layout = layOut(boxes, arcs);
  const rowOf = new Map();
  const picture = svg('svg', {class: 'graph', viewBox: `0 0 ${layout.width} ${layout.height}`, 'aria-label': `The control-flow graph of ${routine.name}`},
    boxes.map((box, index) => drawBox(box, layout.nodes[index], linkTo(['function', routine.index], {block: blocks[index].start}), rowOf)),
    drawEdges(arcs, layout, boxes));

  let zoom = 0;
  const room = () => /** @type {HTMLElement} */ (picture.parentElement);
  const whole = () => Math.min(1, room().offsetWidth / layout.width, (room().offsetHeight - 17) / layout.height);
  /** @type {(factor: number) => void} what is in the middle of the pane stays there */
  const setZoom = factor => {
    const pane = room().getBoundingClientRect();
    const [x, y, before] = [pane.left + pane.width / 2, pane.top + pane.height / 2, picture.getBoundingClientRect()];
    zoom = Math.max(Math.min(0.05, whole()), Math.min(2, factor));
    picture.style.width = `${layout.width * zoom}px`;
    picture.classList.toggle('far', zoom < boxMetrics.leastReadable);
    const after = picture.getBoundingClientRect();
    const grown = after.width / (before.width || 1);
    room().scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  };
  const keys = {
    '-': () => setZoom(zoom / 1.25),
    '+': () => setZoom(zoom * 1.25),
    0: () => setZoom(whole()),
  };
  /** @type {(tone: string, text: string) => HTMLElement} */
  const key = (tone, text) => el('span', '', el('span', `dot ${tone}`), text);
  const title = [
    count(blocks.length, 'block'), el('span', 'legend muted', key('green', 'no survivors'), key('red', 'survivors'), key('amber', 'not run'),
      el('span', '', el('span', 'edge-tag', 'T'), 'branch taken')),
    el('button', {class: 'button small push', 'aria-label': 'Zoom out', onclick: keys['-']}, '−'),
    el('button', {class: 'button small', 'aria-label': 'Zoom in', onclick: keys['+']}, '+'),
    el('button', {class: 'button small', onclick: keys[0]}, 'Fit'),
  ];
  return {
    elements: [pane(title, 'Control flow', picture)],
    keys,
    select(mutant) {
      moveClass(picture, 'selected', [rowOf.get(mutant)]);
      if (!zoom) setZoom(Math.max(0.75, Math.min(1, room().clientWidth / layout.width)));
      reveal(picture.querySelector('.selected') ?? picture.querySelector('.block') ?? undefined);
    },
  };
}
