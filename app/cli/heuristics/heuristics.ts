import { countOf } from '../../../benchmarks/report/format.js';
import { formatHealth, healthOf } from '../../services/heuristics/health.js';
import { readLibrary } from '../../services/heuristics/library.js';
import { printResult } from '../output.js';
import { withRuns, type RunsOptions } from '../runs/with-runs.js';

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
