import { existsSync } from 'node:fs';
import { table } from '../../../agent/text/terminal.js';
import { sandboxFor } from '../../host/tools.js';
import { resolveReference } from '../../settings/reference.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';
import { TrustNeeded } from '../../settings/trust.js';
import { EXIT, printResult, type ExitCode } from '../output.js';
import { failed, ok, skipped, type Finding } from './finding.js';
import { checkEmbeddings } from './embeddings.js';
import { checkModels, checkWeb } from './endpoints.js';
import { checkAssistantPrograms, checkPrograms, checkPython } from './programs.js';
import { checkNats, checkStore } from './storage.js';

export interface DoctorOptions {
  nats?: string;
  tryDefaultSearch?: boolean;
  json?: boolean;
}

interface Diagnosis {
  /** False if a check failed. */
  ok: boolean;
  checks: Finding[];
}

export async function doctor(options: DoctorOptions): Promise<ExitCode> {
  const checks = await runChecks(options);
  const diagnosis = { ok: checks.every(({ status }) => status !== 'failed'), checks };
  printResult(diagnosis, options.json, format);
  return diagnosis.ok ? EXIT.done : EXIT.stopped;
}

async function runChecks({ nats, tryDefaultSearch = false }: DoctorOptions): Promise<Finding[]> {
  const { user, finding } = await readSettings();
  if (!user) return [finding];
  const sandbox = sandboxFor(user, {});
  // Half-read settings could send a key to an endpoint that the user never meant.
  const services =
    finding.status === 'ok'
      ? [checkModels(user, sandbox), checkEmbeddings(user), checkWeb(user, tryDefaultSearch)]
      : [
          Promise.resolve(
            ['models', 'embeddings', 'search'].map((name) =>
              skipped(name, 'Fix the settings first.'),
            ),
          ),
        ];
  const findings = await Promise.all([
    ...services,
    checkPython(sandbox),
    checkPrograms(user),
    checkAssistantPrograms(user),
    checkStore(user.home),
    checkNats(user.environment, nats),
  ]);
  return [finding, ...findings.flat()];
}

/** Gives as much of the settings as could be read. */
async function readSettings(): Promise<{ user?: UserSettings; finding: Finding }> {
  let user: UserSettings | undefined;
  const errors: unknown[] = [];
  try {
    user = await loadSettings({ onBrokenFile: (error) => errors.push(error) });
    resolveReference(user.environment, user.file.config);
  } catch (error) {
    if (error instanceof TrustNeeded) throw error;
    errors.push(error);
  }
  if (!user || errors.length > 0) return { user, finding: failed('settings', errors[0]) };
  const files = ['.env', user.file.path, user.file.basePath].filter(
    (path) => path && existsSync(path),
  );
  return { user, finding: ok('settings', `From ${['the environment', ...files].join(', ')}.`) };
}

function format({ checks }: Diagnosis): string {
  const rows = checks.flatMap(({ status, name, detail, fix }) => {
    const [first = '', ...rest] = [detail, fix].filter(Boolean).join('\n').split('\n');
    return [[status, name, first], ...rest.map((line) => ['', '', line])];
  });
  return table(rows).join('\n');
}
