import type { Command } from 'commander';

export function addChatCommands(program: Command): void {
  void program;
}
