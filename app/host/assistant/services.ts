import { McpServers } from '../../../agent/tools/mcp/servers.js';
import { Embedder } from '../../../actors/memory/embedder.js';
import type { AroundReply } from '../../../agent/model/client.js';
import type { Activity } from '../../../agent/loop/events.js';
import { withoutSecrets } from '../../../actors/skills/clearance.js';
import type { SkillServices } from '../../../actors/skills/run.js';
import { VERSION } from '../../settings/version.js';
import { modelChooser } from './models.js';
import type { AssistantSettings } from './settings.js';
import { toolLoader } from './tools.js';

/** What the assistant's thread tells its process. */
export type WorkerEvent =
  { activity: Activity } | { warning: string } | { pid: number; isRunning: boolean };

export function skillServices(
  settings: AssistantSettings,
  tell: (news: WorkerEvent) => void,
  aroundReply?: AroundReply,
): SkillServices {
  const { embeddings: endpoint, machine, secrets } = settings;
  const warn = (warning: string): void => tell({ warning: withoutSecrets(warning, secrets) });
  return {
    modelFor: modelChooser(settings, { onRetry: warn, aroundReply }),
    toolsNamed: toolLoader(settings),
    mcp: new McpServers(settings.mcpServers, {
      warn,
      version: VERSION,
      onProgram: (pid, isRunning) => tell({ pid, isRunning }),
    }),
    embedder: endpoint && new Embedder({ endpoint, warn }),
    home: machine.home,
    secrets,
    warn,
    onActivity: (activity) => tell({ activity }),
  };
}
