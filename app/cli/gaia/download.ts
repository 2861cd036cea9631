import { resolve } from 'node:path';
import type { Split } from '../../../benchmarks/gaia/data/dataset.js';
import { downloadDataset } from '../../../benchmarks/gaia/services/download.js';
import { loadSettings } from '../../settings/settings.js';
import { oneLine } from '../../../agent/text/terminal.js';
import { interruptSignal } from '../interrupt.js';
import { printResult, say } from '../output.js';

export interface DownloadOptions {
  split?: Split;
  json?: boolean;
}

export async function gaiaDownload(
  given: string | undefined,
  options: DownloadOptions,
): Promise<void> {
  const { environment, home } = await loadSettings();
  const folder = resolve(given ?? home.gaiaData);
  if (given === undefined) await home.make(folder);
  await downloadDataset(
    {
      folder,
      token: environment.HF_TOKEN,
      endpoint: environment.HF_ENDPOINT,
      splits: options.split ? [options.split] : ['validation', 'test'],
      onRetry: (cause, waitMs) => say(`${oneLine(cause)} Waiting ${Math.ceil(waitMs / 1000)} s.`),
      onProgress: ({ path, skipped, done, total }) => {
        if (!skipped) say(`[${done}/${total}] ${oneLine(path)}`);
      },
    },
    interruptSignal(),
  );
  say("GAIA's authors ask that it not be shared again. Give this folder to `lilith gaia run`:");
  printResult({ folder }, options.json, () => folder);
}
