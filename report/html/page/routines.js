// The merged table: one row for each routine.
import { data, largest, routines, run, weightOf } from './data.js';
import { fill, h } from './dom.js';
import { position } from './format.js';
import { warningsOf } from './summary.js';
import { numberColumn, table } from './table.js';
import { card, choice, gpuParts, hostParts, legend, matcher, remark, routineLink } from './widgets.js';
import { noticeable, searchBox, timeBars } from './widgets.js';

/** @typedef {import('./data.js').Routine} Routine */

// `always` is shown even if it is n/a or 0 throughout, `ifAny` only if some routine has a value.
const COLUMN_SETS = [
  { title: 'Overview', always: ['wall_s', 'cpu_s', 'region_s', 'kernel_s'],
    ifAny: ['device_s', 'copy_s', 'memset_s', 'mpi_s', 'inclusive_s', 'calls'] },
  { title: 'Host', always: ['wall_s', 'cpu_s'],
    ifAny: ['gpu_wait_s', 'mpi_s', 'omp_wait_s', 'blocked_s', 'preempted_s', 'elapsed_s', 'imbalance'] },
  { title: 'GPU', needs: ['region_s', 'kernel_s', 'copy_s'], ifAny: ['device_s', 'memset_s'],
    always: ['regions', 'region_s', 'kernels', 'kernel_s', 'copy_s', 'bytes_to_device', 'bytes_to_host'] },
  { title: 'MPI', needs: ['mpi_s', 'messages_sent'], ifAny: ['imbalance'],
    always: ['mpi_s', 'messages_sent', 'bytes_sent', 'messages_received', 'bytes_received',
      'collectives', 'collective_bytes'] },
];

// It outlives the view, for the way back from a routine.
const tableState = { search: '', set: 0, order: { title: 'Seconds', descending: true } };

/** @param {string} key */
const anyRoutineHas = (key) => routines.some((routine) => routine.figures[key]);

/** @param {string} key */
function figureColumn(key) {
  const { title, unit } = data.columns.find((column) => column.key === key) ?? { title: 'Imbalance', unit: 'share' };
  return numberColumn(title, /** @type {import('./data.js').Unit} */ (unit),
    (/** @type {Routine} */ routine) => routine.figures[key], key === 'wall_s' ? run.total.wall_s : null);
}

/** @param {typeof COLUMN_SETS[0]} set @returns {import('./table.js').Column<Routine>[]} */
function routineColumns(set) {
  const heaviest = largest(routines.map((routine) => weightOf(routine.figures)));
  return [
    { title: 'Routine', kind: 'text', value: (routine) => routine.label.toLowerCase(),
      cell: (routine) => routineLink(routine) },
    { title: 'Where', kind: 'text', value: (routine) => position(routine.file, 0),
      cell: (routine) => h('span', { class: 'where', title: data.files[routine.file] },
        h('bdi', {}, position(routine.file, routine.line))) },
    { title: '', kind: 'graphic', cell: (routine) => timeBars(routine.figures, heaviest) },
    ...[...set.always, ...set.ifAny.filter(anyRoutineHas)].map(figureColumn),
  ];
}

/** @param {Routine} routine */
export const searchedText = (routine) => `${routine.scope}::${routine.label} ${position(routine.file, 0)}`;

export function routinesView() {
  const sets = COLUMN_SETS.filter((set) => set.needs?.some(anyRoutineHas) ?? true);
  const holder = h('div');
  const update = () => {
    const matches = matcher(tableState.search);
    const rows = tableState.search ? routines.filter((routine) => matches(searchedText(routine))) : routines;
    fill(holder, table(routineColumns(sets[tableState.set]), rows, tableState.order),
      rows.length === 0 && remark('No routine matches.'));
  };
  update();
  return [
    ...warningsOf(run),
    card('Routines', [
      legend([hostParts(run.total), gpuParts(run.total)].flatMap(noticeable)),
      choice(sets.map((set) => set.title), tableState.set, (set) => { tableState.set = set; update(); }),
      searchBox(tableState.search, (text) => { tableState.search = text; update(); }),
    ], holder,
    remark("Seconds is a routine's own host time, summed over threads and ranks. n/a was not measured."),
    run.absences.map(remark)),
  ];
}
