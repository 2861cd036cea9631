import { findChromium, HOW_TO_GET_CHROMIUM } from '../../../agent/tools/browser/find.js';
import type { Sandbox } from '../../../agent/tools/code/index.js';
import {
  DEFAULT_LANGUAGES,
  findTesseract,
  HOW_TO_GET_TESSERACT,
  languagesOf,
} from '../../../agent/tools/documents/tesseract.js';
import { findProgram } from '../../../agent/tools/find-program.js';
import { guardsOf } from '../../../agent/tools/media/confine.js';
import { programOf } from '../../../agent/tools/media/find.js';
import { runChecked } from '../../../agent/tools/media/program.js';
import type { Program } from '../../../agent/tools/media/settings.js';
import type { sandboxFor } from '../../host/tools.js';
import type { Environment } from '../../settings/environment.js';
import { HOW_TO_GET, resolveMedia } from '../../settings/media.js';
import type { UserSettings } from '../../settings/settings.js';
import { failed, ok, skipped, warning, type Finding } from './finding.js';

/** By the name that code imports, with the name that pip installs. */
const USEFUL_PACKAGES = {
  numpy: 'numpy',
  pandas: 'pandas',
  scipy: 'scipy',
  sympy: 'sympy',
  openpyxl: 'openpyxl',
  PIL: 'pillow',
  bs4: 'beautifulsoup4',
  pypdf: 'pypdf',
};
const IS_FORBIDDEN = /bwrap: .*(permission|not permitted)/i;
const HOW_TO_ALLOW_BUBBLEWRAP =
  'bubblewrap is there, and may not make user namespaces. On Ubuntu, give bwrap an AppArmor ' +
  'profile with `userns`. In a container, see docs/deploy.md. Or start Docker, and run ' +
  '`docker pull python:3.12-slim`.';
const VERSION = /\d+\.\d[\w.]*/;
/** yt-dlp itself calls a release outdated at this age. */
const MAX_YT_DLP_AGE_MS = 90 * 24 * 3_600_000;

interface Requirement {
  name: string;
  versionArgs: string[];
  /** What does not work without it. */
  withoutIt: string;
  fix: string;
}

const FFMPEG: Requirement = {
  name: 'ffmpeg',
  versionArgs: ['-version'],
  withoutIt: 'youtube_frame is off, and video, long recordings and rare formats cannot be read',
  fix: HOW_TO_GET.ffmpeg,
};

const YT_DLP: Requirement = {
  name: 'yt-dlp',
  versionArgs: ['--ignore-config', '--version'],
  withoutIt: 'youtube_transcript and youtube_frame are off',
  fix: HOW_TO_GET.ytDlp,
};

const PDFTOPPM: Requirement = {
  name: 'pdftoppm',
  versionArgs: ['-v'],
  withoutIt: 'inspect_image cannot show the pages of a PDF',
  fix: HOW_TO_GET.pdftoppm,
};

export type SandboxProbe = ReturnType<typeof sandboxFor>;

export async function checkPython(probe: SandboxProbe): Promise<Finding[]> {
  try {
    const { sandbox, missing = '' } = await probe;
    if (sandbox) return [ok('sandbox', `Code runs under ${sandbox.kind}.`), checkPackages(sandbox)];
    const lines = missing.split('\n');
    const fix = IS_FORBIDDEN.test(missing) ? HOW_TO_ALLOW_BUBBLEWRAP : (lines.at(-1) ?? '');
    const sandboxFinding = warning('sandbox', lines.slice(0, -1).join('\n'), fix);
    return [sandboxFinding, skipped('python', 'It is checked inside the sandbox.')];
  } catch (error) {
    return [skipped('sandbox', 'It is checked with Python.'), failed('python', error)];
  }
}

function checkPackages(sandbox: Sandbox): Finding {
  const { version, libraries } = sandbox;
  const lacking = Object.entries(USEFUL_PACKAGES)
    .filter(([module]) => !libraries.includes(module))
    .map(([, name]) => name);
  if (lacking.length === 0) return ok('python', `${version}, with ${libraries.join(', ')}.`);
  const packages = Object.values(USEFUL_PACKAGES).join(' ');
  const fix =
    sandbox.kind === 'docker'
      ? 'The image has only the standard library. For more, install Python and bubblewrap.'
      : `Run \`python3 -m venv DIR && DIR/bin/pip install ${packages}\`, and set LILITH_PYTHON=DIR.`;
  return warning('python', `${version}, without ${lacking.join(', ')}.`, fix);
}

export function checkPrograms(user: UserSettings): Promise<Finding[]> {
  const { ffmpeg, ytDlp, pdftoppm } = resolveMedia(user).settings;
  const hasDeno = findProgram('deno', user.environment.PATH ?? '') !== undefined;
  return Promise.all([
    checkParser(ffmpeg, FFMPEG),
    checkProgram(ytDlp, YT_DLP, (version) => ytDlpWarning(version, hasDeno)),
    checkParser(pdftoppm, PDFTOPPM),
  ]);
}

async function checkParser(
  program: Program | undefined,
  requirement: Requirement,
): Promise<Finding> {
  const finding = await checkProgram(program, requirement);
  if (!program || finding.status !== 'ok') return finding;
  const guards = (await guardsOf(program)).map(({ name }) => name);
  const confinement = guards.length > 0 ? `under ${guards.join(' and ')}` : 'unconfined';
  return { ...finding, detail: `${finding.detail}, ${confinement}` };
}

async function checkProgram(
  program: Program | undefined,
  { name, versionArgs, withoutIt, fix }: Requirement,
  warningFor?: (version: string) => Finding | undefined,
): Promise<Finding> {
  if (!program) return warning(name, `It is not on the PATH, so ${withoutIt}.`, fix);
  try {
    const { signal } = new AbortController();
    const { bytes } = await runChecked(program, versionArgs, { folder: '/', signal });
    const version = VERSION.exec(bytes.toString())?.[0] ?? '';
    return warningFor?.(version) ?? ok(name, `${program.path} ${version}`.trim());
  } catch (error) {
    return failed(name, error, fix);
  }
}

/** Its version is its date. */
function ytDlpWarning(version: string, hasDeno: boolean): Finding | undefined {
  const released = Date.parse(version.split('.').slice(0, 3).join('-'));
  if (Date.now() - released > MAX_YT_DLP_AGE_MS) {
    return warning('yt-dlp', `${version} is old, and YouTube often refuses old ones.`, YT_DLP.fix);
  }
  if (hasDeno) return undefined;
  const detail = `${version} has no Deno beside it, without which some videos do not open.`;
  return warning('yt-dlp', detail, 'Install Deno: `brew install deno`, or see https://deno.com.');
}

const CHROMIUM: Requirement = {
  name: 'chromium',
  versionArgs: ['--version'],
  withoutIt: 'the browser tool is off, and doc_gen makes no PDF',
  fix: HOW_TO_GET_CHROMIUM,
};

const TESSERACT: Requirement = {
  name: 'tesseract',
  versionArgs: ['--version'],
  withoutIt: 'the assistant has no OCR',
  fix: HOW_TO_GET_TESSERACT,
};

const GIT: Requirement = {
  name: 'git',
  versionArgs: ['--version'],
  withoutIt: "the assistant's Git tools do not work",
  fix: 'Install Git: `apt install git` or `brew install git`.',
};

export function checkAssistantPrograms({ environment }: UserSettings): Promise<Finding[]> {
  return Promise.all([
    checkChromium(environment).catch((error) => failed(CHROMIUM.name, error, CHROMIUM.fix)),
    checkTesseract(environment).catch((error) => failed(TESSERACT.name, error, TESSERACT.fix)),
    checkProgram(programOf('git', environment), GIT),
  ]);
}

async function checkChromium(environment: Environment): Promise<Finding> {
  return checkProgram(findChromium(environment), CHROMIUM);
}

async function checkTesseract(environment: Environment): Promise<Finding> {
  const program = findTesseract(environment);
  const finding = await checkParser(program, TESSERACT);
  if (!program || finding.status !== 'ok') return finding;
  const languages = await languagesOf(program, new AbortController().signal);
  const lacking = DEFAULT_LANGUAGES.filter((language) => !languages.includes(language));
  if (lacking.length === 0) return finding;
  return warning(TESSERACT.name, `${finding.detail}, without ${lacking.join(', ')}`, TESSERACT.fix);
}
