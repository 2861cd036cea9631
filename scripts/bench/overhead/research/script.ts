// The research task: three pages, a PDF, a workbook and three Python calls. No two tasks have the
// same files, so no cache helps either side.
import type { Script, ScriptedCall } from '../workload.js';
import { pdfOf, workbookOf } from './documents.js';
import { pageOf, type PageKind } from './pages.js';

/** Enough for the whole PDF. */
const PDF_CHARS = 40_000;

/** Each stands alone, since Inspect AI keeps no variables, and prints its `number`. */
const PROGRAMS = [
  'print(sum(range(number + 1)) - sum(range(number)))',
  'import json, statistics\nprint(json.dumps(statistics.median([0, number, 2 * number])))',
  "import collections, re\nprint(collections.Counter(re.findall(r'\\d+', f'{number} 1 {number}')).most_common(1))",
];

const seedOf = (task: number, place: number): number => 1000 * (task + 1) + place;
const proofOf = (task: number, place: number): string => `record${seedOf(task, place)}x`;
const workbookName = (task: number): string => `survey-${task}.xlsx`;

type Step = (task: number, place: number, site: string) => ScriptedCall;

const fetches =
  (file: string, options = {}): Step =>
  (task, place, site) => ({
    name: 'fetch_url',
    input: { url: `${site}/${task}/${place}/${file}`, ...options },
    proof: proofOf(task, place),
  });

const readsWorkbook: Step = (task, place) => ({
  name: 'read_file',
  input: { path: workbookName(task) },
  proof: proofOf(task, place),
});

const runs =
  (program: string): Step =>
  (task, place) => ({
    name: 'run_python',
    // A traceback would quote the code, so that does not hold the proof.
    input: { code: `number = ${seedOf(task, place) - 1} + 1\n${program}` },
    proof: String(seedOf(task, place)),
  });

const STEPS = [
  ...[fetches('news'), fetches('encyclopedia'), fetches('list')],
  ...[fetches('report.pdf', { max_chars: PDF_CHARS }), readsWorkbook],
  ...PROGRAMS.map(runs),
];

export const RESEARCH_CALLS = STEPS.length;

export const researchScript: Script = {
  callOf: (task, place, site) => (STEPS[place] as Step)(task, place, site),

  attachmentOf(task) {
    const place = STEPS.indexOf(readsWorkbook);
    const content = workbookOf(seedOf(task, place), proofOf(task, place));
    return { name: workbookName(task), content };
  },

  download(path) {
    const [, task, place, file] =
      /^\/(\d+)\/(\d)\/(news|encyclopedia|list|report\.pdf)$/.exec(path) ?? [];
    if (!file) return undefined;
    const [seed, proof] = [
      seedOf(Number(task), Number(place)),
      proofOf(Number(task), Number(place)),
    ];
    return file === 'report.pdf'
      ? { type: 'application/pdf', content: pdfOf(seed, proof) }
      : { type: 'text/html; charset=utf-8', content: pageOf(file as PageKind, seed, proof) };
  },
};
