import { join } from 'node:path';
import { z } from 'zod';
import { reportOf } from '../../../benchmarks/gaia/report.js';
import { Report } from '../../../benchmarks/report/schema.js';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { readOptionalText } from '../../settings/text-file.js';
import type { Runs } from '../runs/runs.js';
import { openGaiaRun } from './report.js';

/** `name` is a run of this home, or a `report.json` or its folder from anywhere. */
export async function findReport(runs: Runs, name: string): Promise<Report> {
  if (!(await runs.find(name))) {
    const paths = [name, join(name, 'report.json'), join(runs.home.run(name), 'report.json')];
    for (const path of paths) {
      const text = await readOptionalText(path);
      if (text !== undefined) return parseReport(text, path);
    }
  }
  return reportOf(await openGaiaRun(runs, await runs.requireOf('gaia', name)));
}

function parseReport(text: string, path: string): Report {
  try {
    return Report.parse(JSON.parse(text));
  } catch (cause) {
    const first = cause instanceof z.ZodError && new z.ZodError(cause.issues.slice(0, 1));
    const why = first ? z.prettifyError(first) : messageOf(cause);
    throw new InputError(`${path} is not a report of Lilith's: ${why}`, { cause });
  }
}
