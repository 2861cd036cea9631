import type { Recall } from '../../../benchmarks/nm2/locomo/recall.js';
import { countOf } from '../../../benchmarks/report/format.js';
import { measureLocomo, type LocomoReport } from '../../services/nm2/locomo.js';
import { loadSettings } from '../../settings/settings.js';
import { paragraphs, table } from '../../../agent/text/terminal.js';
import { interruptSignal } from '../interrupt.js';
import { printResult, say } from '../output.js';

export async function nm2Locomo(file: string, { json }: { json?: boolean }): Promise<void> {
  const { environment } = await loadSettings();
  const report = await measureLocomo(file, environment, { signal: interruptSignal(), inform: say });
  for (const problem of report.problems) say(`Warning: ${problem}`);
  printResult(report, json, format);
}

function format(report: LocomoReport): string {
  const { recall_at_10, standard_error, turns, skipped, embedding_model } = report;
  const row = (name: string, recall: Recall): string[] => [
    name,
    String(recall.questions),
    recall.recall_at_5.toFixed(3),
    recall.recall_at_10.toFixed(3),
  ];
  return paragraphs([
    [
      `Recall@10: ${recall_at_10.toFixed(3)} (standard error ${standard_error.toFixed(3)})`,
      `${countOf(turns, 'turn')}, searched by words and ${embedding_model ?? 'no embeddings'}. ` +
        `${countOf(skipped, 'question')} with no evidence left out.`,
    ],
    table([
      ['Category', 'Questions', 'R@5', 'R@10'],
      ...report.by_category.map((recall) => row(recall.category, recall)),
      row('all', report),
    ]),
  ]);
}
