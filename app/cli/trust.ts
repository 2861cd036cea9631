import type { Command } from 'commander';

export function addTrustCommands(program: Command): void {
  void program;
}
