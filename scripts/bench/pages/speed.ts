// The CPU that `fetch_url` takes for a page, against linkedom and Readability, both warm.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ToolContext } from '../../../agent/tools/tool.js';
import { webTools } from '../../../agent/tools/web/index.js';
import { plainReadability, type SavedPage } from './compare.js';

const WARM_UP_ROUNDS = 2;
const ROUNDS = 5;

export interface Speed {
  lilithMs: number;
  readabilityMs: number;
}

/**
 * The median round's CPU for one page. Lilith's includes its download, its child process and the
 * local server. Readability is handed decoded text, and writes no Markdown.
 */
export async function measureSpeed(pages: SavedPage[]): Promise<Speed> {
  const server = createServer({ keepAliveTimeout: 0 }, ({ url = '' }, response) => {
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(pages[Number(url.slice(1))]?.bytes);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const tool = webTools({ allowHosts: ['127.0.0.1'], search: [] }).find(
    ({ name }) => name === 'fetch_url',
  );
  if (!tool) throw new Error('The web tools have no fetch_url.');
  const context = { signal: new AbortController().signal } as ToolContext;

  const rounds: Speed[] = [];
  try {
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      const start = cpuMs();
      for (const index of pages.keys()) {
        await tool.run(tool.input.parse({ url: `${origin}/${index}` }), context);
      }
      const middle = cpuMs();
      for (const { html } of pages) plainReadability(html);
      rounds.push({ lilithMs: middle - start, readabilityMs: cpuMs() - middle });
    }
  } finally {
    server.close().closeAllConnections();
  }
  const median = (key: keyof Speed): number => {
    const times = rounds.slice(WARM_UP_ROUNDS).map((round) => round[key] / pages.length);
    return times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] ?? NaN;
  };
  return { lilithMs: median('lilithMs'), readabilityMs: median('readabilityMs') };
}

/** Of every thread of this process and of its live children. Only Linux tells the latter. */
function cpuMs(): number {
  const read = (path: string): string => readFileSync(`/proc/${path}`, 'utf8');
  const children = read(`self/task/${process.pid}/children`).split(' ').filter(Boolean);
  const threads = children.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((id) => `${pid}/task/${id}`),
  );
  const childNs = threads.reduce(
    (total, thread) => total + Number.parseInt(read(`${thread}/schedstat`), 10),
    0,
  );
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e3 + childNs / 1e6;
}
