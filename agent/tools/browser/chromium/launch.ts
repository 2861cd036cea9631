import { lstatSync, readlinkSync, rmSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Browser, BrowserContext, BrowserContextOptions } from 'playwright-core';
import { messageOf } from '../../../../protocol/errors.js';
import { oneLine } from '../../../text/one-line.js';
import type { Program } from '../../media/settings.js';
import { ToolError } from '../../tool.js';
import { Rules } from './rules.js';

const MARGIN = '20mm';
/** Chromium's viewer shows a PDF as no text, so it is downloaded instead. */
const PREFERENCES = { plugins: { always_open_pdf_externally: true } };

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

export interface Chromium {
  browser: Browser;
  rules: Rules;
}

export async function launch(program: Program, folder: string): Promise<Chromium> {
  const { chromium } = (await import('playwright-core')).default;
  const profile = join(folder, 'profile');
  await mkdir(join(profile, 'Default'), { recursive: true });
  await writeFile(join(profile, 'Default', 'Preferences'), JSON.stringify(PREFERENCES));
  const first = await chromium.launchPersistentContext(profile, {
    executablePath: program.path,
    // Its crash reports would go to the user's own Chromium folder.
    env: { HOME: folder, ...program.environment, CHROME_CONFIG_HOME: folder },
    artifactsDir: folder,
    args: FLAGS,
    // It will not start as root with its sandbox.
    chromiumSandbox: process.getuid?.() !== 0,
    ...{ handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false },
  });
  const browser = first.browser() as Browser;
  return { browser, rules: await Rules.enforce(browser) };
}

/** Chromium keeps a socket in a folder elsewhere, which it removes only if it has time to close. */
export function removeFiles(folder: string): void {
  const link = join(folder, 'profile', 'SingletonSocket');
  const elsewhere = lstatSync(link, { throwIfNoEntry: false }) && dirname(readlinkSync(link));
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  if (elsewhere && /chrom/i.test(basename(elsewhere))) {
    rmSync(elsewhere, { recursive: true, force: true });
  }
}

/** A private window, with nobody's cookies. It closes when `gone` aborts. */
export async function newContext(
  { browser }: Chromium,
  options: BrowserContextOptions,
  gone: AbortSignal,
): Promise<BrowserContext> {
  const context = await browser.newContext(options);
  const close = (): void => void context.close();
  if (gone.aborted) close();
  gone.addEventListener('abort', close);
  return context;
}

/** Prints a page that can run no script and make no request. */
export async function printPdf(
  chromium: Chromium,
  html: string,
  gone: AbortSignal,
): Promise<string> {
  const options = { javaScriptEnabled: false, offline: true, acceptDownloads: false };
  const page = await (await newContext(chromium, options, gone)).newPage();
  await page.setContent(html);
  const margin = { top: MARGIN, right: MARGIN, bottom: MARGIN, left: MARGIN };
  return (await page.pdf({ format: 'A4', margin, outline: true, tagged: true })).toString('base64');
}

/** Playwright's own message goes on with a long log. */
export function explainBrowserError(error: unknown): string {
  if (error instanceof ToolError) return error.message;
  const message = stripVTControlCharacters(messageOf(error));
  if (/sandboxing failed|No usable sandbox/i.test(message)) {
    return "Chromium cannot start its sandbox here, and is not run without it. The user can install their system's own package of it.";
  }
  const [first = '', ...log] = message.replace(/^\w+\.\w+: (Error: )?/, '').split('\n');
  const obstacle = log.findLast((line) => /intercepts pointer|element is not/.test(line)) ?? '';
  return `The browser failed: ${oneLine(`${first} ${obstacle}`)}`;
}
