// Scores and times the page reader on saved pages.
import { comparePages, loadPages } from './compare.js';
import { f1, sum, type Score } from './score.js';
import { measureSpeed } from './speed.js';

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

if (process.platform === 'linux') {
  const { lilithMs, readabilityMs } = await measureSpeed(await loadPages(folder));
  const ratio = (lilithMs / readabilityMs).toFixed(2);
  print(
    `CPU a page: fetch_url ${lilithMs.toFixed(1)} ms, Readability ${readabilityMs.toFixed(1)} ms, ratio ${ratio}`,
  );
} else {
  print("CPU is not measured: only Linux tells a child process's.");
}
