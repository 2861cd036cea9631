import type { Machine } from '../assistant-context.js';
import type { Tool } from '../tool.js';
import { browser } from './browser/tool.js';
import { systemInfo } from './info.js';
import { openApplication } from './open.js';
import { screenshot } from './screenshot.js';

export function systemTools(machine: Machine, allowHosts: string[]): Tool[] {
  return [
    browser(machine, allowHosts),
    openApplication(machine),
    systemInfo(machine),
    screenshot(machine),
  ];
}
