import { RETIREMENT } from '../../../actors/heuristics/confidence.js';
import { oneLine, paragraphs, table } from '../../../agent/text/terminal.js';
import { countOf } from '../../../benchmarks/report/format.js';
import { healthOf, readLibrary, type HealthReport } from '../../services/heuristics/library.js';
import { printResult } from '../output.js';
import { withRuns, type RunsOptions } from '../runs/with-runs.js';

const COLUMNS = { id: 24, rule: 50 };

export async function heuristicsImport(path: string, options: RunsOptions): Promise<void> {
  const { readRuleFile } = await import('../../services/heuristics/rule-file.js');
  const { importRules } = await import('../../services/heuristics/import.js');
  const rules = await readRuleFile(path);
  const { added, updated, unchanged } = await withRuns(options, ({ backend }) =>
    importRules(backend, rules),
  );
  const text = `Read ${countOf(rules.length, 'rule')}: ${added} added, ${updated} updated, ${unchanged} unchanged.`;
  printResult({ added, updated, unchanged }, options.json, () => text);
}

export async function heuristicsExport(options: RunsOptions): Promise<void> {
  printResult(await withRuns(options, ({ backend }) => readLibrary(backend)), true, String);
}

export async function heuristicsReport(options: RunsOptions): Promise<void> {
  const rules = await withRuns(options, ({ backend }) => readLibrary(backend));
  printResult(healthOf(rules), options.json, formatHealth);
}

function formatHealth({ total, active, candidate, retired, rules }: HealthReport): string {
  const heading = ['Id', 'Status', 'Origin', 'Confidence', 'Applied', 'Helped', 'Hurt', 'Rule'];
  const rows = rules.map((rule) => [
    oneLine(rule.id, COLUMNS.id),
    rule.status,
    rule.origin,
    rule.confidence.toFixed(3),
    ...[rule.times_applied, rule.times_helped, rule.times_hurt].map(String),
    oneLine(rule.rule, COLUMNS.rule),
  ]);
  return paragraphs([
    table([heading, ...rows]),
    [
      `${countOf(total, 'rule')}: ${active} active, ${countOf(candidate, 'candidate')}, ${retired} retired.`,
      'Helped and hurt count the right and the wrong answers with the rule in the prompt.',
      `A rule retires at a confidence below ${RETIREMENT.belowConfidence}, after ${RETIREMENT.afterUses} uses.`,
    ],
  ]);
}
