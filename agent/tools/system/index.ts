import type { AssistantTool, Machine } from '../assistant-tool.js';
import { browser } from './browser/tool.js';
import { systemInfo } from './info.js';
import { openApplication } from './open.js';
import { screenshot } from './screenshot.js';

export function systemTools(machine: Machine, allowHosts: string[]): AssistantTool[] {
  return [
    browser(machine, allowHosts),
    openApplication(machine),
    systemInfo(machine),
    screenshot(machine),
  ];
}
