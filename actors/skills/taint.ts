import type { CallUsage } from '../../agent/loop/call-context.js';
import type { ToolResult } from '../../agent/tools/toolbox.js';
import type { Tool } from '../../agent/tools/tool.js';

/** Whether an agent has read what someone other than the user may have written. */
export class Taint {
  private readonly outsideTools: Set<string>;

  constructor(
    public isPresent: boolean,
    tools: readonly Tool[],
  ) {
    this.outsideTools = new Set(
      tools.filter(({ isTrusted }) => !isTrusted).map(({ name }) => name),
    );
  }

  hear(tool: string, { outcome, delegated, isTrusted }: ToolResult & CallUsage): void {
    if (isTrusted || outcome === 'refused') return;
    this.isPresent ||= delegated !== undefined || this.outsideTools.has(tool);
  }
}
