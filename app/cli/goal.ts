import type { Command } from 'commander';

export function addGoalCommands(program: Command): void {
  void program;
}
