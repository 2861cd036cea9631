import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './launch.js';

export const PEER_SOURCES = join(CHECKOUT, 'scripts/bench/overhead/peers');
export const DEFAULT_PEER_FOLDER = join(CHECKOUT, '.cache/peers');

interface Manifest {
  version?: string;
  dependencies?: Record<string, string>;
}

function manifestIn(folder: string): Manifest {
  const path = join(folder, 'package.json');
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Manifest) : {};
}

export function pinnedPeers(): Record<string, string> {
  return manifestIn(PEER_SOURCES).dependencies ?? {};
}

/** Installs the peers into `folder`, unless it has them at their pinned versions. */
export function installPeers(folder: string): void {
  const pins = Object.entries(pinnedPeers());
  const versionOf = (name: string): unknown =>
    manifestIn(join(folder, 'node_modules', name)).version;
  if (pins.every(([name, version]) => versionOf(name) === version)) return;

  process.stderr.write(`Installing the peers in ${folder}. SQLite may compile for minutes.\n`);
  mkdirSync(folder, { recursive: true });
  const packages = pins.map(([name, version]) => `${name}@${version}`);
  const { status } = spawnSync('npm', ['install', '--prefix', folder, '--no-save', ...packages], {
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (status !== 0) throw new Error(`npm could not install the peers in ${folder}.`);
}
