// `lilith doctor`: check the settings, endpoints, programs and store, and say how to fix them.
import type { Command } from 'commander';
import { example, lazy, natsOption } from '../flags.js';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check the settings, models, programs and store, and say how to fix them')
    .addOption(natsOption('check these NATS servers too (default: NATS_URL, if it is set)'))
    .option('--try-default-search', 'with no search service set, ask the keyless ones')
    .option('--json', 'print the findings as JSON')
    .addHelpText('after', '\nEach model gets one tiny request, and each search service one query.')
    .addHelpText('after', example('lilith doctor'))
    .action(lazy(async () => (await import('./doctor.js')).doctor));
}
