// Runs the benchmark of benchmarks/overhead/, and lends it the tests' NATS cluster.
import { benchCommand } from '../dist/benchmarks/overhead/bench.js';
import { messageOf } from '../dist/protocol/errors.js';
import { startNatsCluster } from '../test/support/nats.js';

try {
  await benchCommand(startNatsCluster).parseAsync();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
