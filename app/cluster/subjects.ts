/** For people and scripts. These carry JSON. */
export const GAIA = {
  run: 'gaia.run',
  error: 'gaia.error',
  progress: (runId: string): string => `gaia.progress.${runId}`,
  done: (runId: string): string => `gaia.done.${runId}`,
};

/** A request whose tasks are already in the object store. */
export const ORDERS = 'lilith.orders.gaia';

export const PRESENCE = { beat: 'lilith.nodes.beat', hello: 'lilith.nodes.hello' };
