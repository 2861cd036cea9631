import { Host } from '../../host/host.js';
import { Home, type Environment } from '../../settings/environment.js';

/** A runtime for goals alone: those of the cluster at `nats`, or else those of this home. */
export function openGoalHost(
  environment: Environment,
  options: { nats?: string; warn?: (problem: string) => void } = {},
): Promise<Host> {
  const user = { home: new Home(environment), environment };
  return Host.open(user, { ...options, roles: ['goal-keeper'] });
}
