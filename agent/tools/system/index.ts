// Tools for the user's own machine: the browser, the desktop and screenshots.
import { statfs } from 'node:fs/promises';
import * as os from 'node:os';
import { z } from 'zod';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { assistantBrowserTool } from '../browser/index.js';
import { defineTool, type Tool } from '../tool.js';
import { hasDisplay, openApplication, screenshot } from './desktop.js';

const GIGABYTE = 2 ** 30;
const SECONDS_IN_HOUR = 3600;

function systemInfo(machine: Machine): Tool {
  return defineTool({
    name: 'system_info',
    description: "Get this computer's system, processor, memory, disk, load and time.",
    effect: 'read',
    mayRepeat: true,
    input: z.object({}),

    async run(_, { job }: AssistantContext): Promise<string> {
      const { bavail, blocks, bsize } = await statfs(job.folder);
      const system = process.platform === 'darwin' ? 'macOS, Darwin' : os.type();
      const model = os.cpus()[0]?.model.trim() ?? 'unknown';
      const loads = os.loadavg().map((load) => load.toFixed(2));
      const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
      return [
        `System: ${system} ${os.release()} on ${os.machine()}`,
        `Host: ${os.hostname()}, up for ${(os.uptime() / SECONDS_IN_HOUR).toFixed(1)} hours`,
        `Processor: ${model}, ${os.availableParallelism()} usable cores`,
        `Load over 1, 5 and 15 minutes: ${loads.join(', ')}`,
        `Memory: ${freeOf(os.freemem(), os.totalmem())}`,
        `Folder: ${job.folder}`,
        `Its disk: ${freeOf(bavail * bsize, blocks * bsize)}`,
        `Time: ${new Date().toString()}, ${timeZone}`,
        `Shell: ${machine.environment.SHELL ?? 'not set'}`,
        `Display: ${hasDisplay(machine) ? 'yes' : 'none'}`,
        `Node.js: ${process.version}`,
      ].join('\n');
    },
  });
}

function freeOf(free: number, total: number): string {
  return `${(free / GIGABYTE).toFixed(1)} GB free of ${(total / GIGABYTE).toFixed(1)} GB`;
}

export function systemTools(machine: Machine, allowHosts: string[]): Tool[] {
  return [
    assistantBrowserTool(machine, allowHosts),
    openApplication(machine),
    systemInfo(machine),
    screenshot(machine),
  ];
}
