import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { findProgram } from '../../find-program.js';
import { ToolError } from '../../tool.js';
import { foldersAbove } from '../above.js';

export const FRAMEWORK_NAMES = ['pytest', 'jest', 'npm', 'go', 'cargo'] as const;
type FrameworkName = (typeof FRAMEWORK_NAMES)[number];

export interface TestRequest {
  folder: string;
  /** A path or a test's name. It never begins as an option does. */
  target?: string;
  verbose?: boolean;
  /** The user's PATH. */
  searchPath: string;
}

interface Framework {
  name: FrameworkName;
  extensions: RegExp;
  isUsedIn(folder: string): boolean;
  command(request: TestRequest): (string | false | undefined)[];
}

const SCRIPTS = /^\.[cm]?[jt]sx?$/;
const PYTEST_MARKS = /^(pytest\.ini|conftest\.py|pyproject\.toml|tox\.ini|setup\.(cfg|py))$/;
const PYTHON_TEST = /^(test_.*|.*_test)\.py$/;

/** Where a project has several, the first is taken. */
const FRAMEWORKS: Framework[] = [
  {
    name: 'cargo',
    extensions: /^\.rs$/,
    isUsedIn: (folder) => existsSync(join(folder, 'Cargo.toml')),
    command: ({ target, verbose }) => [
      'cargo',
      'test',
      !verbose && '--quiet',
      ...cargoTarget(target),
    ],
  },
  {
    name: 'go',
    extensions: /^\.go$/,
    isUsedIn: (folder) => existsSync(join(folder, 'go.mod')),
    command: (request) => ['go', 'test', request.verbose && '-v', ...goTarget(request)],
  },
  {
    name: 'npm',
    extensions: SCRIPTS,
    isUsedIn: (folder) => testScriptIn(folder) !== undefined,
    command(request) {
      const { folder, target } = request;
      const isJest = /\b(jest|vitest)\b/.test(testScriptIn(folder) ?? '');
      const args = isJest ? jestArguments(request) : [target ?? []].flat();
      return ['npm', 'test', args.length > 0 && '--', ...args];
    },
  },
  {
    name: 'jest',
    extensions: SCRIPTS,
    isUsedIn(folder) {
      const { jest, devDependencies } = packageIn(folder);
      const hasSettings = namesIn(folder).some((name) => name.startsWith('jest.config.'));
      return hasSettings || Boolean(jest ?? devDependencies?.jest);
    },
    command: (request) => ['npx', '--no-install', 'jest', ...jestArguments(request)],
  },
  {
    name: 'pytest',
    extensions: /^\.py$/,
    isUsedIn: (folder) =>
      ['.', 'tests', 'test']
        .flatMap((place) => namesIn(join(folder, place)))
        .some((name) => PYTEST_MARKS.test(name) || PYTHON_TEST.test(name)),
    command: (request) => [
      ...pytestFor(request),
      request.verbose ? '-v' : '-q',
      isTestName(request) && '-k',
      request.target,
    ],
  },
];

export function testCommand(request: TestRequest, name?: FrameworkName): string[] {
  const framework = FRAMEWORKS.find((known) => known.name === name) ?? detect(request);
  return framework.command(request).filter((word) => typeof word === 'string');
}

/** The command that `npm test` runs, unless it is the one that `npm init` leaves. */
export function testScriptIn(folder: string): string | undefined {
  const script = packageIn(folder).scripts?.test;
  return typeof script === 'string' && !script.includes('no test specified') ? script : undefined;
}

/** Looks in the folder and then above it, as far as the top of its repository. */
function detect({ folder, target = '' }: TestRequest): Framework {
  const byTarget = FRAMEWORKS.filter(({ extensions }) => extensions.test(extname(fileOf(target))));
  const candidates = byTarget.length > 0 ? byTarget : FRAMEWORKS;
  const places = [folder, ...foldersAbove(folder)];
  const used = places.flatMap((place) => candidates.filter((known) => known.isUsedIn(place)));
  const framework = used[0] ?? byTarget.at(-1);
  if (framework) return framework;
  throw new ToolError(
    'No tests for pytest, jest, npm, go or cargo were found here. Give working_dir or framework, or use run_shell.',
  );
}

/** The project's own virtual environment comes first. `-m` lets tests import from the folder. */
function pytestFor({ folder, searchPath }: TestRequest): string[] {
  const own = ['.venv/bin/python', 'venv/bin/python'].find((path) =>
    existsSync(join(folder, path)),
  );
  if (own) return [own, '-m', 'pytest'];
  const [pytest, python] = ['pytest', 'python3'].map((name) => findProgram(name, searchPath));
  const standsAlone = pytest && dirname(pytest) !== dirname(python ?? '');
  return standsAlone ? ['pytest'] : ['python3', '-m', 'pytest'];
}

function jestArguments(request: TestRequest): string[] {
  const words = [request.verbose && '--verbose', isTestName(request) && '-t', request.target];
  return words.filter((word) => typeof word === 'string');
}

function goTarget(request: TestRequest): string[] {
  const { target } = request;
  if (!target) return ['./...'];
  if (isTestName(request)) return ['-run', target, './...'];
  const place = target.endsWith('.go') ? dirname(target) : target;
  return [/^[./]/.test(place) ? place : `./${place}`];
}

function cargoTarget(target: string | undefined): string[] {
  if (!target?.endsWith('.rs')) return target ? [target] : [];
  const stem = basename(target, '.rs');
  if (basename(dirname(target)) === 'tests') return ['--test', stem];
  if (stem === 'mod') return [basename(dirname(target))];
  return ['lib', 'main'].includes(stem) ? [] : [stem];
}

function isTestName({ folder, target }: TestRequest): boolean {
  if (!target) return false;
  const file = fileOf(target);
  const isSource = FRAMEWORKS.some(({ extensions }) => extensions.test(extname(file)));
  return !isSource && !file.includes('/') && !existsSync(resolve(folder, file));
}

/** pytest names a test as `file.py::name`. */
function fileOf(target: string): string {
  return target.replace(/::.*/s, '');
}

interface Package {
  scripts?: { test?: unknown };
  jest?: unknown;
  devDependencies?: { jest?: unknown };
}

function packageIn(folder: string): Package {
  const path = join(folder, 'package.json');
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return {};
  try {
    return (JSON.parse(new TextDecoder().decode(readFileSync(path))) as Package | null) ?? {};
  } catch {
    throw new ToolError(`${path} cannot be read as JSON.`);
  }
}

function namesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
}
