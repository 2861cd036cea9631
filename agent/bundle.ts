/** The modules that threads and child processes start from. Each is a file of its own in the bundle. */
export const STARTED_MODULES = {
  embedding: 'agent/model/embedding/local/thread.ts',
  browser: 'agent/tools/browser/chromium/main.ts',
  'chunk-page': 'agent/tools/documents/chunks/page.ts',
  'render-document': 'agent/tools/documents/generate/render.ts',
  passages: 'agent/tools/documents/knowledge/passages.ts',
  'read-document': 'agent/tools/files/formats/document.ts',
  glob: 'agent/tools/files/search/glob.ts',
  grep: 'agent/tools/files/search/grep.ts',
  'isolated-process': 'agent/tools/isolation/child.ts',
  watchdog: 'agent/tools/isolation/watchdog.ts',
  'search-project': 'agent/tools/project/search/jobs.ts',
  'arxiv-feed': 'agent/tools/reference/arxiv-feed.ts',
  'wiki-markup': 'agent/tools/reference/markup.ts',
  'background-job': 'agent/tools/shell/keeper.ts',
  'page-to-text': 'agent/tools/web/page/to-text.ts',
  'screen-file': 'agent/tools/web/page/screen-file.ts',
  'duckduckgo-page': 'agent/tools/web/search/duckduckgo-page.ts',
  worker: 'app/host/worker.ts',
  'load-agents': 'app/services/schedules/agents-child.ts',
};

export function bundled(name: keyof typeof STARTED_MODULES): URL {
  return new URL(import.meta.resolve(`#bundle/${name}.js`));
}
