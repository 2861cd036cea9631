import type { Bill } from '../loop/call-context.js';
import type { ToolResult } from '../tools/toolbox.js';
import type { AssistantTool } from './tool.js';

/** Whether an agent has read what someone other than the user may have written. */
export class Taint {
  private readonly outsideTools: Set<string>;

  constructor(
    public isPresent: boolean,
    tools: readonly AssistantTool[],
  ) {
    this.outsideTools = new Set(
      tools.filter(({ isTrusted }) => !isTrusted).map(({ name }) => name),
    );
  }

  /** A sub-agent's reply is as good as all that the sub-agent has read. */
  hear(tool: string, { outcome, delegated, isTrusted }: ToolResult & Bill): void {
    const isOutside = delegated ? !isTrusted : outcome !== 'refused' && this.outsideTools.has(tool);
    this.isPresent ||= isOutside;
  }
}
