// Runs the benchmark of scripts/bench/overhead/, and lends it the tests' NATS cluster.
import { benchCommand } from '../dist/scripts/bench/overhead/bench.js';
import { messageOf } from '../dist/protocol/errors.js';
import { startNatsCluster } from '../test/support/nats.js';

try {
  await benchCommand(startNatsCluster).parseAsync();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
