// The process that drives Chromium for all the threads of one Lilith process. It ends once no
// window is open, and Lilith has ended or a minute has passed.
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { lazy } from '../../lazy.js';
import type { Call, Calls, Launch, Reply } from '../messages.js';
import { explainBrowserError, launch, printPdf, removeFiles, type Chromium } from './launch.js';
import { Session } from './session.js';
import { Slots } from './slots.js';

const MAX_WINDOWS = 12;
const IDLE_MS = 60_000;
const CLOSING_MS = 3000;

const lifeline = createInterface(process.stdin);
const [settings] = (await once(lifeline, 'line')) as [string];
const { socketPath, chromium: program } = JSON.parse(settings) as Launch;

const slots = new Slots(MAX_WINDOWS, IDLE_MS);
const clients = new Set<Socket>();
let started: Promise<Chromium> | undefined;
let folder: string | undefined;
let hasParent = true;
let idle: NodeJS.Timeout | undefined;

const stop = lazy(async () => {
  server.close();
  for (const client of clients) client.destroy();
  const closed = started?.then(({ browser }) => browser.close()).catch(() => undefined);
  await Promise.race([closed, delay(CLOSING_MS)]);
  // After Playwright's own listener, which kills a Chromium that has not closed.
  process.on('exit', () => folder && removeFiles(folder));
  process.exit();
});

function stopIfUnused(): void {
  clearTimeout(idle);
  if (clients.size === 0) idle = setTimeout(() => void stop(), hasParent ? IDLE_MS : 0);
}

function chromium(): Promise<Chromium> {
  folder ??= mkdtempSync(join(tmpdir(), 'lilith-browser-'));
  return (started ??= launch(program, folder).then(
    (running) => (running.browser.once('disconnected', () => void stop()), running),
    (error: unknown) => {
      started = undefined;
      throw error;
    },
  ));
}

async function serve(client: Socket): Promise<void> {
  const gone = new AbortController();
  const close = (): void => void client.destroy();
  clients.add(client);
  client.once('close', () => {
    gone.abort();
    clients.delete(client);
    stopIfUnused();
  });
  stopIfUnused();

  const slot = slots.newSlot(close, gone.signal);
  let session: Session;
  const calls: Calls = {
    async start(options) {
      await slot.take();
      session = await Session.open(await chromium(), options, { close, gone: gone.signal });
    },
    intentOf: (request) => session.intentOf(request),
    perform: (request) => session.perform(request),
    screenshot: (request) => session.screenshot(request),
    print: async (html) => printPdf(await chromium(), html, gone.signal),
  };
  for await (const line of createInterface(client)) {
    const { name, input } = JSON.parse(line) as Call;
    const reply: Reply = await slot
      .use<unknown>(() => calls[name](input as never))
      .then(
        (output) => ({ output }),
        (error: unknown) => ({ error: explainBrowserError(error) }),
      );
    client.write(`${JSON.stringify(reply)}\n`);
  }
}

// Only this user may connect.
process.umask(0o077);
const server = createServer((client) => {
  client.on('error', () => undefined);
  serve(client).catch(() => client.destroy());
});
// Another thread has started one first.
server.once('error', () => process.exit());
server.listen(socketPath, () => process.stdout.on('error', () => undefined).write('ready\n'));

lifeline.once('close', () => {
  hasParent = false;
  stopIfUnused();
});
process.once('SIGTERM', () => void stop()).on('uncaughtException', () => void stop());
// What fails in a page that is closing must not end the others.
process.on('unhandledRejection', () => undefined);
stopIfUnused();
