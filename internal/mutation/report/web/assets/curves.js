// The three metrics as they grow with the number of test cases.

/**
 * @param {Campaign} campaign
 * @returns {HTMLElement | undefined}
 */
function curvesSection({data}) {
  const {curves, killing_cases: killing} = data;
  if (!curves) return undefined;
  const last = Math.max(...curves.map(curve => curve.cases));
  const charts = el('div', 'charts');
  /** @type {(logarithmic: boolean) => void} */
  const draw = logarithmic => {
    const axis = {last, logarithmic, unit: killing ? 'case' : 'test'};
    const sets = curves.filter(curve => curve.test);
    fill(charts, sets.length > 1 && comparisonChart(sets, axis), curves.map((curve, index) => curveChart(curve, axis, index === curves.length - 1 && index % 2 === 0)));
  };
  // Where nearly all the growth comes early, a linear axis would show a wall.
  const early = last >= 100 && curves.some(({points}) => points[points.length >> 1].cases < last / 10);
  draw(early);
  const lists = [...groupBy(killing ?? [], entry => entry.test)].map(([test, entries]) =>
    /** @type {[string, Child]} */ ([test, el('code', '', entries.map(entry => entry.case).join(', '))]));
  return section(killing ? 'Growth with test cases' : 'Growth with tests', toggle('small push', early, draw, 'Logarithmic'), charts,
    killing && el('details', 'card killing-cases',
      el('summary', '', el('strong', '', count(killing.length, 'case')), ` of ${number(curves[curves.length - 1].cases)} made every first kill`),
      facts(lists)));
}

/**
 * @param {number} last
 * @param {boolean} logarithmic
 * @returns {number[]} round numbers from 1 to last
 */
function axisTicks(last, logarithmic) {
  const ticks = [1];
  const power = 10 ** Math.floor(Math.log10(Math.max(last / 5, 1)));
  const step = power * ([1, 2, 5].find(factor => last / (power * factor) <= 5) ?? 10);
  for (let tick = logarithmic ? 10 : Math.max(step, 2); tick <= last; tick = logarithmic ? tick * 10 : tick + step) ticks.push(tick);
  return ticks;
}

/** @typedef {{last: number, logarithmic: boolean, unit: string}} Axis all charts have the same, so that they can be compared */

/** @type {(curve: Curve) => Point} where the score has reached its last value */
const levelled = ({points}) => points.find(({score}) => score === points[points.length - 1].score) ?? points[0];

/**
 * @param {Axis} axis
 * @param {boolean} wide
 * @returns {{width: number, viewBox: string, x: (cases: number) => number, y: (percent: number) => number, grid: SVGElement[],
 *   path: (curve: Curve, key: keyof Point) => string}}
 */
function chartFrame({last, logarithmic}, wide) {
  const box = {width: wide && innerWidth > 1000 ? 1140 : Math.min(540, innerWidth - 60), height: 230, left: 42, right: 22, top: 10, bottom: 26};
  const scale = logarithmic ? Math.log : (/** @type {number} */ value) => value - 1;
  /** @type {(value: number) => number} */
  const x = value => box.left + (box.width - box.left - box.right) * (last > 1 ? scale(value) / scale(last) : 1);
  /** @type {(value: number) => number} */
  const y = value => box.height - box.bottom - (box.height - box.top - box.bottom) * value / 100;
  const grid = [
    ...[0, 25, 50, 75, 100].flatMap(level => [
      svg('path', {class: 'grid', d: `M${box.left} ${y(level)}H${box.width - box.right}`}),
      svg('text', {x: box.left - 8, y: y(level) + 4, 'text-anchor': 'end'}, level + '%')]),
    ...axisTicks(last, logarithmic).map(tick => svg('text', {class: 'tick', x: x(tick), y: box.height - 7, 'text-anchor': 'middle'}, number(tick))),
  ];
  /** @type {(curve: Curve, key: keyof Point) => string} */
  const path = ({points}, key) => `M${box.left} ${y(points[0].cases === 1 ? points[0][key] : 0)}` +
    points.map(point => `H${x(point.cases).toFixed(1)}V${y(point[key]).toFixed(1)}`).join('');
  return {width: box.width, viewBox: `0 0 ${box.width} ${box.height}`, x, y, grid, path};
}

/**
 * The scores of several test sets in one picture.
 * @param {Curve[]} sets
 * @param {Axis} axis
 * @returns {HTMLElement}
 */
function comparisonChart(sets, axis) {
  const {viewBox, x, y, grid, path} = chartFrame(axis, true);
  const tones = ['green', 'blue', 'amber', 'violet', 'red', 'grey'];
  const shown = sets.slice(0, tones.length).map((curve, index) => ({curve, tone: tones[index], end: levelled(curve)}));
  return el('figure', 'card padded chart wide comparison',
    el('figcaption', 'strong', shown.length < sets.length ? `The scores of the first ${shown.length} test sets` : 'The score of each test set'),
    svg('svg', {viewBox, role: 'img', 'aria-label': 'The score of each test set'}, grid, shown.map(({curve, tone, end}) => svg('g', tone,
      svg('path', {class: 'curve score', d: path(curve, 'score')}), svg('path', {class: 'levelled', d: `M${x(end.cases)} ${y(0)}V${y(end.score)}`}),
      svg('circle', {class: 'marker', cx: x(end.cases), cy: y(end.score), r: 5})))),
    el('div', 'legend', shown.map(({curve, tone, end}) => el('span', 'wrap', el('span', `dot ${tone}`), el('strong', '', curve.test),
      `levels off at ${percent(end.score)} after ${number(end.cases)} of ${count(curve.cases, axis.unit)}`))));
}

/**
 * @param {Curve} curve
 * @param {Axis} axis
 * @param {boolean} wide
 * @returns {HTMLElement}
 */
function curveChart(curve, axis, wide) {
  const [{test, points}, {unit}] = [curve, axis];
  const {width: fullWidth, viewBox, x, y, grid, path} = chartFrame(axis, wide);
  const lines = metrics.map(({key, tone}) => svg('path', {class: `curve ${tone} ${key}`, d: path(curve, key)}));
  const cursor = svg('g');
  const readout = el('div', {class: 'legend', 'aria-live': 'polite'});
  let shown = 0;
  /** @type {(index: number) => void} */
  const show = index => {
    shown = Math.max(0, Math.min(points.length - 1, index));
    const point = points[shown];
    fill(cursor, svg('path', {class: 'cursor', d: `M${x(point.cases)} ${y(0)}V${y(100)}`}),
      metrics.map(({key, tone}) => svg('circle', {class: `marker ${tone}`, cx: x(point.cases), cy: y(point[key]), r: 4})));
    after.textContent = `after ${count(point.cases, unit)}`;
    fill(readout, metrics.map(({key, label, tone}) => el('span', '', el('span', `dot ${tone}`), label, el('strong', '', percent(point[key])))));
  };
  const after = el('span', 'muted');
  const name = test ?? 'All tests, in order';
  const picture = svg('svg', {
    viewBox, tabindex: 0, role: 'img', 'aria-label': `${name}: the metrics by ${unit}; the arrow keys move along them`,
    onpointermove(/** @type {PointerEvent} */ event) {
      const {left, width} = picture.getBoundingClientRect();
      show(points.findLastIndex(point => x(point.cases) <= (event.clientX - left) * fullWidth / width));
    },
    onpointerleave: () => show(Infinity),
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const index = {ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: Infinity}[event.key];
      if (index === undefined) return;
      event.preventDefault();
      show(index);
    },
  },
  grid, lines, cursor);
  show(Infinity);
  return el('figure', `card padded chart ${wide ? 'wide' : ''}`, el('figcaption', 'named', clipped(name, 'strong'), after), picture, readout,
    el('p', 'muted', `The score levels off after ${count(levelled(curve).cases, unit)}.`));
}
