import { receiveMessageOnPort, type BroadcastChannel } from 'node:worker_threads';

/** Takes the messages that have reached a channel and still wait for the event loop. */
export function* unheardOn(channel: BroadcastChannel): Iterable<unknown> {
  // Node takes a broadcast channel here, though its types name only a port.
  for (let waiting; (waiting = receiveMessageOnPort(channel as never));) yield waiting.message;
}
