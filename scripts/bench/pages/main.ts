// Scores the page reader on saved pages.
import { comparePages } from './compare.js';
import { f1, sum, type Score } from './score.js';

const print = (line: string): boolean => process.stdout.write(`${line}\n`);

function summary(name: string, score: Score): string {
  const { found, missed, leaked } = score;
  const counts = `found ${found}, missed ${missed.length}, boilerplate ${leaked.length}`;
  return `${name.padEnd(12)} F1 ${f1(score).toFixed(3)} (${counts})`;
}

const [folder] = process.argv.slice(2);
if (!folder) {
  process.stderr.write('Usage: node dist/scripts/bench/pages/main.js FOLDER\n');
  process.exit(2);
}

const pages = await comparePages(folder);
for (const { file, lilith } of pages) {
  for (const fault of ['missed', 'leaked', 'unmet'] as const) {
    for (const snippet of lilith[fault]) print(`${file}: ${fault} ${JSON.stringify(snippet)}`);
  }
}
print(`${pages.length} pages`);
print(summary('Lilith', sum(pages.map((page) => page.lilith))));
print(summary('Readability', sum(pages.map((page) => page.readability))));
