import { NodeTransport } from 'nats/lib/src/node_transport.js';

/** Mends two faults of the 2.29 client, which show only when packets vanish. */
export function mendTransport(): void {
  // A dial that timed out goes on. If it gets through later, its end is taken for the loss of the
  // connection that replaced it, so a second one is made, and both feed one parser.
  NodeTransport.prototype.discard = function (this: NodeTransport): void {
    this.setupHandlers = (): never => {
      throw new Error('This dial was given up');
    };
  };

  // The client's own way waits until all that is unsent has reached the silent server.
  NodeTransport.prototype.disconnect = function (this: NodeTransport): void {
    this.socket?.destroy();
  };
}
