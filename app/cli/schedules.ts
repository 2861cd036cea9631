import type { Command } from 'commander';

export function addSchedulesCommands(program: Command): void {
  void program;
}
