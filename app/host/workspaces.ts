import { replicatedWorkspaces } from '../../agent/loop/workspaces/replicated.js';
import { localWorkspaces, type WorkspaceStore } from '../../agent/loop/workspaces/workspaces.js';
import type { WorkerSettings } from './workers.js';

export function workspaceStoreFor({
  folder,
  travel,
}: WorkerSettings['workspaces']): WorkspaceStore {
  return travel ? replicatedWorkspaces(folder) : localWorkspaces(folder);
}
