import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './launch.js';

export const PEER_SOURCES = join(CHECKOUT, 'scripts/bench/overhead/peers');
export const DEFAULT_PEER_FOLDER = join(CHECKOUT, '.cache/peers');
export const DEFAULT_INSPECT_FOLDER = join(CHECKOUT, '.cache/inspect');

const REQUIREMENTS = join(PEER_SOURCES, 'requirements.txt');

interface Manifest {
  version?: string;
  dependencies?: Record<string, string>;
}

function manifestIn(folder: string): Manifest {
  const path = join(folder, 'package.json');
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Manifest) : {};
}

function nodePins(): Record<string, string> {
  return manifestIn(PEER_SOURCES).dependencies ?? {};
}

export function pinnedPeers(): Record<string, string> {
  const pythonPins = [...readFileSync(REQUIREMENTS, 'utf8').matchAll(/(\S+)==(\S+)/g)];
  const named = pythonPins.map(([, name, version = '']) => [`pypi:${name}`, version] as const);
  return { ...nodePins(), ...Object.fromEntries(named) };
}

/** Installs the peers into `folder`, unless it has them at their pinned versions. */
export function installPeers(folder: string): void {
  const pins = Object.entries(nodePins());
  const versionOf = (name: string): unknown =>
    manifestIn(join(folder, 'node_modules', name)).version;
  if (pins.every(([name, version]) => versionOf(name) === version)) return;

  process.stderr.write(`Installing the peers in ${folder}. SQLite may compile for minutes.\n`);
  mkdirSync(folder, { recursive: true });
  const packages = pins.map(([name, version]) => `${name}@${version}`);
  install('npm', ['install', '--prefix', folder, '--no-save', ...packages], folder);
}

export function pythonIn(environment: string): string {
  return join(environment, 'bin/python');
}

/** Makes `folder` a virtual environment with Inspect AI. pip leaves alone what is already there. */
export function installInspect(folder: string): void {
  if (!existsSync(pythonIn(folder))) {
    process.stderr.write(`Installing Inspect AI in ${folder}.\n`);
    install('python3', ['-m', 'venv', folder], folder);
  }
  const pip = ['-m', 'pip', '--quiet', '--disable-pip-version-check'];
  install(pythonIn(folder), [...pip, 'install', '--requirement', REQUIREMENTS], folder);
}

function install(program: string, args: string[], folder: string): void {
  const { status } = spawnSync(program, args, {
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (status !== 0) throw new Error(`${program} could not install the peers in ${folder}.`);
}
