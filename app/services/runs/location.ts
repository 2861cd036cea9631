import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listingOf, type RunListing } from '../../../benchmarks/driver/listing.js';
import { scopeOf, splitScope } from '../../../protocol/address.js';
import type { Backend } from '../../../runtime/backend.js';
import { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import type { Home } from '../../settings/environment.js';
import { readOptionalText } from '../../settings/text-file.js';

const IF_THERE = { recursive: true, force: true };

/** All that differs between the runs of a home's own store and those of a cluster. */
export interface RunLocation {
  name: string;
  isRunning(listing: RunListing): boolean;
  removeReport(runId: string, scope: string): Promise<void>;
  /** Those of the generation before this scope. */
  removeEarlierWorkspaces(scope: string): Promise<void>;
}

export function locationOf(home: Home, backend: Backend): RunLocation {
  return backend instanceof EmbeddedBackend
    ? homeLocation(home, backend)
    : clusterLocation(home, backend);
}

function homeLocation(home: Home, { claims }: EmbeddedBackend): RunLocation {
  return {
    name: home.root,
    isRunning: ({ scope }) => claims.isInUse(splitScope(scope).name),
    removeReport: (runId) => rm(home.run(runId), IF_THERE),
    removeEarlierWorkspaces(scope) {
      const { name, generation } = splitScope(scope);
      return rm(join(home.workspaces, scopeOf(name, generation - 1)), IF_THERE);
    },
  };
}

/** A folder in the home may belong to a run of the home's own store that has the same id. */
function clusterLocation(home: Home, backend: Backend): RunLocation {
  return {
    name: 'this cluster',
    isRunning: ({ progress }) => !progress.ending,
    async removeReport(runId, scope) {
      const folder = home.run(runId);
      const startedAt = (await listingOf(backend, scope))?.header.startedAt;
      const report =
        (await readOptionalText(join(folder, 'report.json'))) ??
        (await readOptionalText(join(folder, 'summary.json')));
      const isOwn = startedAt !== undefined && report?.includes(`"started_at": "${startedAt}"`);
      if (isOwn) await rm(folder, IF_THERE);
    },
    removeEarlierWorkspaces: () => Promise.resolve(),
  };
}
