// A routine's source, with a bar for each kind of time on each line.
import { data, largest } from './data.js';
import { coloured, h } from './dom.js';
import { formats, position } from './format.js';
import { card, remark, routineAddress, swatch, warning } from './widgets.js';

/** @typedef {import('./data.js').Line} Line */
/** @typedef {import('./data.js').Routine} Routine */

// `at` is the place in a Line.
const MEASURES = [
  { at: 2, title: 'Host', colour: 'cpu' },
  { at: 3, title: 'MPI', colour: 'mpi' },
  { at: 4, title: 'Region', colour: 'region' },
  { at: 5, title: 'Kernel', colour: 'kernel' },
  { at: 8, title: 'On GPU', colour: 'kernel' },
  { at: 6, title: 'Copy', colour: 'copy' },
  { at: 7, title: 'Callees', colour: 'wait' },
];

const STALL_AT = 9;

const TOKEN_CLASSES = ['directive', 'comment', undefined, 'keyword'];

/**
 * One group for each of TOKEN_CLASSES.
 * @param {string} directive
 * @param {string} comment
 * @param {string} keywords
 * @param {string} flags
 */
const tokenPattern = (directive, comment, keywords, flags) =>
  new RegExp(`(${directive})|(${comment})|("[^"]*"|'[^']*')|\\b(${keywords.replaceAll(' ', '|')})\\b`, flags);

const FORTRAN_TOKENS = tokenPattern('^(?:\\s*!|[c*])\\$.*|^#.*', '!.*',
  'program module subroutine function contains use call return do enddo while if then else endif select case end',
  'gi');
const C_TOKENS = tokenPattern('^\\s*#\\s*pragma.*', '//.*|/\\*.*?(?:\\*/|$)',
  'for while do if else switch case break continue return goto static const struct', 'g');

/** @param {string} text @param {RegExp} pattern */
function highlighted(text, pattern) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    pieces.push(text.slice(done, match.index), h('span', { class: kind }, match[0]));
    done = (match.index ?? 0) + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

/** @param {Line} line @param {number} at */
const measureOf = (line, at) => /** @type {number | null | undefined} */ (line[at]);

/** @param {number | null | undefined} time @param {string} colour @param {number} longest */
function measureCell(time, colour, longest) {
  return h('td', { class: 'measure' }, time === null && h('span', { class: 'faint' }, 'n/a'), !!time && [
    h('i', { style: `${coloured(colour)}width:calc(1px + ${(91 * time) / longest}%)` }),
    h('span', {}, formats.time(time)),
  ]);
}

/** @param {Routine} routine @param {import('./data.js').Passage} passage */
function stateNote(routine, [file, state]) {
  if (!data.hasSource) return remark('The source text was left out of this report (--no-source).');
  if (state === 'changed') return warning('This file has changed since the recording; its lines may have moved.');
  if (state === 'edited') {
    return warning('The text is left out: the file was edited after the build, or is another version. ' +
      'Name a copy of what was compiled with --source-dir.');
  }
  if (state === 'unsure') {
    return warning('This may not be the text that ran: the source was newer than the program. ' +
      'Its routines still start on their recorded lines.');
  }
  if (state !== 'missing') return null;
  return remark(data.files[file] ? `${data.files[file]} was not found as recorded; name its folder with --source-dir.`
    : `No source file is known for this part of ${routine.label}.`);
}

/**
 * @param {Routine} routine
 * @param {import('./data.js').Passage} passage
 * @param {number} chosen a line to mark, or 0
 */
export function listingCard(routine, passage, chosen) {
  const [file, , lines] = passage;
  const measures = MEASURES.filter(({ at }) => lines.some((line) => measureOf(line, at)));
  const longest = largest(lines.flatMap((line) => measures.map(({ at }) => measureOf(line, at))));
  const heaviest = lines.find((line) => measures.some(({ at }) => measureOf(line, at) === longest));
  const hasStalls = lines.some((line) => line[STALL_AT]);
  const findings = data.advice.findings.filter((finding) => finding.routine === routine.index && finding.file === file);
  /** @param {import('./dom.js').Content} content */
  const aside = (content, kind = 'code faint') =>
    h('tr', {}, measures.map(() => h('td')), hasStalls && h('td'), h('td', { class: 'number' }),
      h('td', { class: kind }, content));
  const rows = lines.flatMap((line, i) => {
    const [number, text] = line;
    const link = h('a', { href: routineAddress(routine, number), 'data-step': '' }, `${number || '?'}`);
    return [
      text !== null && i > 0 && lines[i - 1][0] > 0 && number > lines[i - 1][0] + 1 && aside('⋯'),
      h('tr', { class: chosen > 0 && number === chosen ? 'chosen' : line === heaviest && 'heaviest' },
        measures.map(({ at, colour }) => measureCell(measureOf(line, at), colour, longest)),
        hasStalls && h('td', { class: 'stall muted small' }, `${line[STALL_AT] ?? ''}`),
        h('td', { class: 'number code' }, line.length > 2 ? link : `${number}`),
        h('td', { class: number ? 'code' : 'code faint' },
          number ? highlighted(text ?? '', routine.fortran ? FORTRAN_TOKENS : C_TOKENS) : '(no line known)')),
      ...findings.filter((finding) => finding.line === number).map((finding) =>
        aside(h('p', { class: 'note' }, h('b', {}, `${finding.kind}: `), finding.change), 'remark')),
    ];
  });
  return card(position(file, 0) || 'Lines', null, stateNote(routine, passage),
    rows.length > 0 && h('div', { class: 'scroller tall' }, h('table', { class: 'listing' },
      h('thead', {}, h('tr', {},
        measures.map(({ title, colour }) => h('th', {}, swatch(colour), title)),
        hasStalls && h('th', { class: 'stall' }, 'GPU mostly'), h('th', {}, 'Line'), h('th'))),
      h('tbody', {}, rows))));
}

/** In each listing that is taller than its box. */
export function scrollToHeaviestLines() {
  for (const row of document.querySelectorAll('tr.heaviest')) {
    const box = /** @type {Element} */ (row.closest('.scroller'));
    box.scrollTop = /** @type {HTMLElement} */ (row).offsetTop - box.clientHeight / 2;
  }
}
