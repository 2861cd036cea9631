import { spawn } from 'node:child_process';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Browser, BrowserContext, BrowserContextOptions } from 'playwright-core';
import { messageOf } from '../../../../protocol/errors.js';
import type { Machine } from '../../assistant-context.js';
import { ToolError } from '../../tool.js';
import { oneLine } from '../../../text/one-line.js';
import { findChromium, HOW_TO_GET_CHROMIUM } from './find.js';

const IDLE_MS = 60_000;

/** Our list replaces Playwright's, so it repeats those of Playwright's that matter here. */
const DISABLED_FEATURES = [
  // These reach the network unasked.
  ...['AimEnabled', 'HttpsFirstBalancedModeAutoEnable', 'HttpsUpgrades', 'LensOverlay'],
  ...['MediaRouter', 'NetworkTimeServiceQuerying', 'OptimizationHints', 'PreconnectToSearch'],
  ...['AutofillServerCommunication', 'Translate'],
  // These start processes that nothing uses.
  ...['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup', 'SpareRendererForSitePerProcess'],
  // These upset a browser that a program drives.
  ...['AvoidUnnecessaryBeforeUnloadCheckSync', 'DestroyProfileOnBrowserClose', 'PaintHolding'],
];

const FLAGS = [
  ...['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync'],
  ...['--disable-background-networking', '--disable-component-update'],
  `--disable-features=${DISABLED_FEATURES.join()}`,
  // Only the proxy looks up names, and nothing but the proxy can be reached.
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  // WebRTC would go round the proxy. Chromium's builds spell this in two ways.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
];

/** One Chromium serves this thread, and ends when it is idle or the thread ends. */
let running: Promise<Browser> | undefined;
let users = 0;
let idle: NodeJS.Timeout | undefined;

/** A private window, with no cookies of the user's and no downloads. */
export async function newContext(
  machine: Machine,
  options: BrowserContextOptions,
): Promise<BrowserContext> {
  users++;
  clearTimeout(idle);
  try {
    const browser = await (running ??= start(machine));
    const context = await browser.newContext({ ...options, acceptDownloads: false });
    return context.once('close', release);
  } catch (error) {
    release();
    throw explainBrowserError(error);
  }
}

export async function closeChromium(): Promise<void> {
  const closing = running;
  running = undefined;
  await closing?.then((browser) => browser.close()).catch(() => undefined);
}

/** Playwright's own message goes on with a long log. */
export function explainBrowserError(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const message = stripVTControlCharacters(messageOf(error));
  if (/sandboxing failed|No usable sandbox/i.test(message)) {
    return new ToolError(
      "Chromium cannot start its sandbox here, and is not run without it. The user can install their system's own package of it.",
    );
  }
  const [first = '', ...log] = message.replace(/^\w+\.\w+: (Error: )?/, '').split('\n');
  const obstacle = log.findLast((line) => /intercepts pointer|element is not/.test(line)) ?? '';
  return new ToolError(`The browser failed: ${oneLine(`${first} ${obstacle}`)}`);
}

function release(): void {
  if (--users === 0) idle = setTimeout(() => void closeChromium(), IDLE_MS).unref();
}

function start(machine: Machine): Promise<Browser> {
  const starting = launch(machine);
  const forget = (): void => {
    if (running === starting) running = undefined;
  };
  starting.then((browser) => browser.once('disconnected', forget), forget);
  return starting;
}

async function launch({ environment }: Machine): Promise<Browser> {
  const program = findChromium(environment);
  if (!program) throw new ToolError(`Chromium is not installed. ${HOW_TO_GET_CHROMIUM}`);
  const { chromium } = (await import('playwright-core')).default;
  const folder = await mkdtemp(join(tmpdir(), 'lilith-browser-'));
  const remove = removeAtLast(folder);
  try {
    const first = await chromium.launchPersistentContext(join(folder, 'profile'), {
      executablePath: program.path,
      env: program.environment,
      artifactsDir: folder,
      args: FLAGS,
      // It will not start as root with its sandbox.
      chromiumSandbox: process.getuid?.() !== 0,
      ...{ handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false },
    });
    return (first.browser() as Browser).once('disconnected', remove);
  } catch (error) {
    remove();
    throw error;
  }
}

/** Removes the folder when called, or when this thread dies, which runs no handler. */
function removeAtLast(folder: string): () => void {
  // Chromium needs a moment to finish writing.
  const sweeper = spawn('/bin/sh', ['-c', 'read _; sleep 3; rm -rf -- "$0"', folder], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  sweeper.on('error', () => undefined).unref();
  return () => void sweeper.stdin.destroy();
}
