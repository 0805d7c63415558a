// How a routine's own time is spread over ranks and threads.
import { data, itemsOf, largest, run, sum } from './data.js';
import { chartCanvas, h } from './dom.js';
import { formats } from './format.js';
import { numberColumn, table } from './table.js';
import { bar, card, definitions, leftOut, legend, remark, swatch } from './widgets.js';

/** @typedef {{label: string, busy: number, waiting: number, kernel: number}} Load */

// With more places than this, each is a column of a chart and not a row of a table.
const LOAD_ROWS_MAX = 16;

/** @param {Load} load */
const loadParts = (load) => [
  { title: 'Busy', colour: 'cpu', value: load.busy },
  { title: 'MPI and OpenMP waits', colour: 'mpi', value: load.waiting },
];

/** @param {Load} load */
const kernelParts = (load) => [{ title: 'Kernels', colour: 'kernel', value: load.kernel }];

/** @param {Load} load */
const ownTime = (load) => load.busy + load.waiting;

/** @param {string} place @param {Load[]} loads */
function loadTable(place, loads) {
  const longest = largest(loads.map((load) => Math.max(ownTime(load), load.kernel)));
  /** @type {import('./table.js').Column<Load>[]} */
  const columns = [
    { title: place, kind: 'text', cell: (load) => load.label },
    { title: '', kind: 'graphic',
      cell: (load) => [bar(loadParts(load), longest), load.kernel > 0 && bar(kernelParts(load), longest, 'thin')] },
    numberColumn('Own time', 'time', (load) => (run.total.wall_s === null ? null : ownTime(load))),
  ];
  if (loads.some((load) => load.kernel)) columns.push(numberColumn('Kernels', 'time', (load) => load.kernel));
  return h('div', { class: 'loads' }, table(columns, loads));
}

/** @param {string} place @param {Load[]} loads @param {typeof loadParts} partsOf @param {string} what */
function loadChart(place, loads, partsOf, what) {
  const times = loads.map((load) => sum(partsOf(load).map((part) => part.value)));
  const longest = largest(times);
  const least = times.reduce((a, b) => Math.min(a, b));
  const width = 1 / loads.length;
  return longest > 0 && h('div', {}, chartCanvas({
    label: `${what} by ${place}`, columns: loads.length, height: 110,
    draw: (paint) => loads.forEach((load, i) => {
      let top = 1;
      for (const { colour, value } of partsOf(load)) {
        top -= value / longest;
        paint(colour, i * width, top, loads.length > 128 ? Math.max(width, 0.002) : 0.8 * width, value / longest);
      }
    }),
    describe: (i) => [h('b', {}, `${place} ${loads[i].label}`),
      definitions(partsOf(loads[i]).map((part) => [[swatch(part.colour), part.title], formats.time(part.value)]))],
  }), remark(`${what}: least ${formats.time(least)}, mean ${formats.time(sum(times) / loads.length)}, ` +
    `most ${formats.time(longest)} on ${place.toLowerCase()} ${loads[times.indexOf(longest)].label}.`));
}

/** @param {string} place @param {Load[]} loads */
function loadCard(place, loads, suffix = '') {
  const used = [loadParts, kernelParts].flatMap((partsOf) =>
    partsOf(loads[0]).filter((_, k) => loads.some((load) => partsOf(load)[k].value)));
  return used.length > 0 && card(`Load by ${place.toLowerCase()}${suffix}`, legend(used),
    loads.length <= LOAD_ROWS_MAX ? loadTable(place, loads)
      : [loadChart(place, loads, loadParts, 'Own time'), loadChart(place, loads, kernelParts, 'Kernels')]);
}

/**
 * @param {[number, string][]} places id and label
 * @param {number[][]} items id, busy, waiting, kernel
 * @returns {Load[]}
 */
function loadsAt(places, items) {
  const byPlace = new Map(items.map((item) => [item[0], item]));
  return places.map(([id, label]) => {
    const [, busy = 0, waiting = 0, kernel = 0] = byPlace.get(id) ?? [];
    return { label, busy, waiting, kernel };
  });
}

/** @param {import('./data.js').Routine} routine */
export function loadCards(routine) {
  if (!data.loads) return [];
  const entry = data.loads.routines[routine.index];
  if (!entry) return [card('Load', null, leftOut("This routine's load bars were"))];
  const threads = itemsOf(data.loads.threads, 3);
  /** @param {Set<number>} ranks @param {string} suffix */
  const cardsOf = (ranks, suffix) => {
    const own = threads.filter(([, rank]) => ranks.has(rank));
    /** @type {[number, string][]} */
    const places = data.ranks.map((rank, i) => [i, `${rank}`]);
    return [
      data.ranks.length > 1 &&
        loadCard('Rank', loadsAt(places.filter(([i]) => ranks.has(data.ranks[i])), itemsOf(entry[0], 4)), suffix),
      own.length > 0 && loadCard('Thread', loadsAt(
        own.map(([id, rank, number]) => [id, run.ranks > 1 ? `${number} of rank ${rank}` : `${number}`]),
        itemsOf(entry[1], 3)), suffix),
    ];
  };
  if (!entry[2]) return cardsOf(new Set(data.ranks), '');
  return entry[2].map((index) => data.programs[index]).flatMap(({ name, ranks, runs }) =>
    cardsOf(new Set(ranks), ` of ${name}${runs > 1 ? `, over ${runs} runs` : ''}`));
}
