// The entry of the process that `agentsOf` starts in a schedule's folder.
import { messageOf } from '../../../protocol/errors.js';
import { loadAgents } from '../agents/load.js';

const warnings: string[] = [];
const [config] = process.argv.slice(2);
void loadAgents({ config, warn: (warning) => warnings.push(warning) })
  .then(
    (agents) => ({ agents, warnings }),
    (error: unknown) => ({ error: messageOf(error) }),
  )
  .then((report) => process.stdout.write(JSON.stringify(report)));
