import { travellingWorkplaces } from '../actors/workplace/travelling.js';
import { lastingWorkplaces, type OpenWorkplace } from '../actors/workplace/workplace.js';
import type { WorkerSettings } from './workers.js';

export function workplacesFor({ folder, travel }: WorkerSettings['workspaces']): OpenWorkplace {
  return travel ? travellingWorkplaces(folder) : lastingWorkplaces(folder);
}
