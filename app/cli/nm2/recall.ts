// The commands that measure what reaches the prompt.
import { paragraphs, table } from '../../../agent/text/terminal.js';
import type { Recall, RecallReport } from '../../../benchmarks/nm2/locomo/recall.js';
import type { EverydayReport } from '../../../benchmarks/nm2/prompt/everyday.js';
import type { PreferencesReport, Tally } from '../../../benchmarks/nm2/prompt/preferences.js';
import { countOf, formatPercent } from '../../../benchmarks/report/format.js';
import { runEveryday, runLocomo, runPreferences } from '../../services/nm2/recall.js';
import type { Measured, Setting } from '../../services/nm2/recall.js';
import { loadSettings } from '../../settings/settings.js';
import { interruptSignal } from '../interrupt.js';
import { printResult, say } from '../output.js';

interface Flags {
  json?: boolean;
  among?: string;
}

export function nm2Locomo(file: string, flags: Flags): Promise<void> {
  return show((setting) => runLocomo(file, setting), flags, describeLocomo);
}

export function nm2Preferences(file: string, flags: Flags): Promise<void> {
  return show((setting) => runPreferences(file, setting), flags, describePreferences);
}

export function nm2Everyday(file: string, flags: Flags): Promise<void> {
  return show((setting) => runEveryday(file, flags.among, setting), flags, describeEveryday);
}

async function show<Report>(
  run: (setting: Setting) => Promise<Measured<Report>>,
  { json }: Flags,
  describe: (report: Report) => string[][],
): Promise<void> {
  const { environment } = await loadSettings();
  const report = await run({ environment, signal: interruptSignal(), inform: say });
  for (const problem of report.problems) say(`Warning: ${problem}`);
  const method = `Searched by words and ${report.embedding_model ?? 'no embeddings'}.`;
  printResult(report, json, () => paragraphs([...describe(report), [method]]));
}

function describeLocomo(report: RecallReport): string[][] {
  const { in_prompt, recall_at_10, standard_error, turns, skipped } = report;
  const columns = ['Questions', 'R@5', 'R@10', 'In the prompt'];
  const row = (name: string, recall: Recall): string[] => [
    name,
    String(recall.questions),
    recall.recall_at_5.toFixed(3),
    recall.recall_at_10.toFixed(3),
    formatPercent(recall.in_prompt),
  ];
  return [
    [
      `Evidence in the prompt: ${formatPercent(in_prompt)}`,
      `Recall@10: ${recall_at_10.toFixed(3)} (standard error ${standard_error.toFixed(3)})`,
      `${countOf(turns, 'turn')}. ${countOf(skipped, 'question')} with no evidence left out.`,
    ],
    table([
      ['Category', ...columns],
      ...report.by_category.map((recall) => row(recall.category, recall)),
      row('all', report),
    ]),
    table([
      ['Conversation', ...columns],
      ...report.by_conversation.map((recall) => row(recall.conversation, recall)),
    ]),
  ];
}

function describePreferences(report: PreferencesReport): string[][] {
  const row = (name: string, { questions, in_prompt }: Tally): string[] => [
    name,
    String(questions),
    formatPercent(in_prompt),
  ];
  return [
    [`Preference in the prompt: ${formatPercent(report.in_prompt)}`],
    table([
      ['Rows', 'Questions', 'In the prompt'],
      ...report.by_topic.filter(({ topic }) => topic).map((tally) => row(tally.topic, tally)),
      ...Object.entries(report.by_half).map(([half, tally]) => row(`${half} rows`, tally)),
      row('all', report),
    ]),
  ];
}

function describeEveryday({ questions, reached, missed, stale }: EverydayReport): string[][] {
  const summary = [
    `The needed facts were in the prompt for ${reached} of ${countOf(questions, 'question')}.`,
    `${countOf(stale, 'prompt')} had a replaced or forgotten value. The learner was scripted.`,
  ];
  const rows = missed.map(({ question, lacking }) => [question, lacking.join(', ')]);
  return rows.length > 0 ? [summary, table([['Question', 'Lacking'], ...rows])] : [summary];
}
