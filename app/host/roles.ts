/** Each role that a node can be given, and the roles of the actors that it then hosts. */
export const BUILT_IN_ROLES = new Map([
  [
    'coordinator',
    [
      'coordinator',
      'embedded-agent',
      'driver',
      'reflection-timer',
      'scenario',
      'nm2-driver',
      'goal-keeper',
    ],
  ],
  ['sub-agent', ['sub-agent']],
  ['supervisor', ['supervisor']],
  ['compactor', ['compactor']],
  ['memory', ['memory', 'heuristics', 'reflection']],
]);

export const EVERY_ROLE = 'all';

/** The node's role that hosts an actor's. A plugin's actor is a role of its own. */
export function hostRoleOf(actorRole: string): string {
  return [...BUILT_IN_ROLES].find(([, hosted]) => hosted.includes(actorRole))?.[0] ?? actorRole;
}
