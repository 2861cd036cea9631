import type { Command } from 'commander';
import type { ApprovalAnswer } from '../../../protocol/approvals.js';
import type { ApprovalsOptions } from './approvals.js';
import { example } from '../flags.js';

const ID_HELP = 'as `lilith approvals list` shows it';

function leaveIn({ always, wider }: ApprovalsOptions): ApprovalAnswer {
  if (wider) return 'wider';
  return always ? 'always' : 'once';
}

export function addApprovalsCommands(program: Command): void {
  const approvals = program
    .command('approvals')
    .description('answer the actions that wait for your leave, from any terminal')
    .addHelpText('after', example('lilith approvals list'));
  const add = (name: string, description: string, args: string): Command =>
    approvals
      .command(name)
      .description(description)
      .option('--json', 'print one JSON value')
      .addHelpText('after', example(`lilith approvals ${name} ${args}`));
  const load = (): Promise<typeof import('./approvals.js')> => import('./approvals.js');

  add('list', 'show what waits, oldest first', '--json')
    .option('--standing', 'show what is always allowed instead')
    .action(async (options: ApprovalsOptions) => (await load()).listApprovals(options));

  add('allow', 'let an action run', '3fa9c01b7e --always')
    .argument('<id>', ID_HELP)
    .option('--always', 'from now on, allow exactly what was shown, in the same folder')
    .option('--wider', 'from now on, allow the wider set of actions that the question names')
    .action(async (id: string, options: ApprovalsOptions) =>
      (await load()).answerApproval(id, leaveIn(options), options),
    );

  add('deny', 'refuse an action', '3fa9c01b7e')
    .argument('<id>', ID_HELP)
    .action(async (id: string, options: ApprovalsOptions) =>
      (await load()).answerApproval(id, 'deny', options),
    );

  add('revoke', 'end a standing approval', '3fa9c01b7e')
    .argument('<id>', 'as `lilith approvals list --standing` shows it')
    .action(async (id: string, options: ApprovalsOptions) =>
      (await load()).revokeApproval(id, options),
    );
}
