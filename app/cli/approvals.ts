import type { Command } from 'commander';

export function addApprovalsCommands(program: Command): void {
  void program;
}
