import { join, resolve } from 'node:path';
import { formatSize } from '../../../agent/tools/files/sizes.js';
import { countOf } from '../../../benchmarks/report/format.js';
import { compactStore } from '../../../runtime/embedded/compaction.js';
import { FILE_FIX } from '../../../runtime/store/damage.js';
import { namesIn } from '../../../runtime/store/files.js';
import { hasStore, storesIn } from '../../../runtime/store/store.js';
import { backUp } from '../../services/backup/backup.js';
import { REPLACED, type Manifest } from '../../services/backup/layout.js';
import { restore } from '../../services/backup/restore.js';
import { loadSettings } from '../../settings/settings.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';

interface Summary {
  created_at: string;
  files: number;
  bytes: number;
}

interface Row {
  folder: string;
  bytes_before: number;
  bytes_after: number;
}

export async function storeBackup(typed: string, { json }: { json?: boolean }): Promise<ExitCode> {
  const { home } = await loadSettings();
  const folder = resolve(typed);
  const { manifest, damaged, unreadable } = await backUp(home, folder);
  const result = { folder, ...summaryOf(manifest), damaged, unreadable };
  printResult(result, json, () => `Backed up ${home.root} to ${folder}: ${sizeOf(manifest)}.`);
  for (const path of unreadable) say(`${path} may not be read, and was left out.`);
  for (const path of damaged) {
    say(`The stored file ${path} is damaged or missing, in the backup too.`);
  }
  if (damaged.length > 0) say(FILE_FIX);
  return damaged.length + unreadable.length > 0 ? EXIT.stopped : EXIT.done;
}

export async function storeRestore(
  typed: string,
  options: { replace?: boolean; json?: boolean },
): Promise<void> {
  const { home } = await loadSettings();
  const { manifest, replaced = null } = await restore(home, resolve(typed), options);
  const lines = [`Restored ${home.root} as it was at ${manifest.created_at}: ${sizeOf(manifest)}.`];
  if (replaced) {
    lines.push(`What it held is in ${replaced}. Delete that when you no longer need it.`);
  }
  const result = { home: home.root, ...summaryOf(manifest), replaced };
  printResult(result, options.json, () => lines.join('\n'));
}

function summaryOf({ created_at, files }: Manifest): Summary {
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  return { created_at, files: files.length, bytes };
}

function sizeOf(manifest: Manifest): string {
  const { files, bytes } = summaryOf(manifest);
  return `${countOf(files, 'file')}, ${formatSize(bytes)}`;
}

export async function storeCompact({ json }: { json?: boolean }): Promise<void> {
  const { home } = await loadSettings();
  const stores: Row[] = [];
  for (const folder of [home.store, ...(await storesIn(home.clusters))].filter(hasStore)) {
    const { bytesBefore, bytesAfter } = await compactStore(folder);
    stores.push({ folder, bytes_before: bytesBefore, bytes_after: bytesAfter });
  }
  const replaced = (await namesIn(home.root))
    .filter((name) => name.startsWith(REPLACED))
    .map((name) => join(home.root, name));
  printResult(
    { stores, replaced },
    json,
    () => stores.map(describe).join('\n') || `${home.root} has no store.`,
  );
  for (const folder of replaced) {
    say(
      `${folder} holds what a restore replaced, with any user who was deleted since. Delete it when you no longer need it.`,
    );
  }
}

function describe({ folder, bytes_before, bytes_after }: Row): string {
  return `Compacted ${folder} from ${formatSize(bytes_before)} to ${formatSize(bytes_after)}.`;
}
