import { travellingWorkplaces } from '../../agent/loop/workspaces/travelling.js';
import { lastingWorkplaces, type Workplaces } from '../../agent/loop/workspaces/workspaces.js';
import type { WorkerSettings } from './workers.js';

export function workplacesFor({ folder, travel }: WorkerSettings['workspaces']): Workplaces {
  return travel ? travellingWorkplaces(folder) : lastingWorkplaces(folder);
}
