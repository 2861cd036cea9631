import { McpServers } from '../../../agent/tools/mcp/servers.js';
import { Embedder } from '../../../actors/memory/embedder.js';
import type { AroundReply } from '../../../agent/model/client.js';
import { withoutSecrets } from '../../../actors/skills/clearance.js';
import type { SkillServices } from '../../../actors/skills/run.js';
import { VERSION } from '../../settings/version.js';
import { modelChooser } from './models.js';
import type { AssistantSettings } from './settings.js';
import { toolLoader } from './tools.js';

interface Listeners extends Pick<SkillServices, 'warn' | 'onActivity'> {
  /** An MCP server's process has started or ended. */
  onProgram: (pid: number, isRunning: boolean) => void;
  aroundReply?: AroundReply;
}

export function skillServices(settings: AssistantSettings, listeners: Listeners): SkillServices {
  const { embeddings: endpoint, machine, secrets } = settings;
  const { onActivity, onProgram, aroundReply } = listeners;
  const warn = (warning: string): void => listeners.warn(withoutSecrets(warning, secrets));
  return {
    modelFor: modelChooser(settings, { onRetry: warn, aroundReply }),
    toolsNamed: toolLoader(settings),
    mcp: new McpServers(settings.mcpServers, {
      warn,
      version: VERSION,
      onProgram,
    }),
    embedder: endpoint && new Embedder({ endpoint, warn }),
    home: machine.home,
    secrets,
    warn,
    onActivity,
  };
}
