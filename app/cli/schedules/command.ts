// `lilith schedules` and `lilith notifications`: reminders, scheduled tasks and their results.
import { Option, type Command } from 'commander';
import { example, lazy, wholeNumber } from '../flags.js';

function forUser(command: Command, usage: string): Command {
  return command
    .addOption(new Option('--user <name>', 'whose they are').default('default'))
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example(usage));
}

export function addSchedulesCommands(program: Command): void {
  const schedules = program
    .command('schedules')
    .description('manage the reminders and tasks that `lilith serve` fires')
    .addHelpText('after', example("lilith schedules add 'Call Ann' --at 'tomorrow 9am'"));

  forUser(schedules.command('list'), 'lilith schedules list --json')
    .description('list schedules and event subscriptions')
    .action(lazy(async () => (await import('./schedules.js')).listSchedules));

  forUser(
    schedules.command('add'),
    "lilith schedules add --task 'Run the tests' --cron '0 9 * * MON-FRI'",
  )
    .description('add a reminder, or a task for the assistant in this folder')
    .argument('<text>', 'what to remind you of, or what to do')
    .option('--task', 'have the assistant do it, and notify you of the result')
    .option('--at <time>', "such as 'tomorrow 9am' or '2031-03-09 17:30'")
    .option('--delay <time>', "such as 20m or '2 hours'")
    .option('--every <time>', 'such as 90m or day; with --at, it starts then')
    .option('--cron <pattern>', "such as '0 9 * * MON-FRI'")
    .option('--timezone <zone>', "such as Europe/Oslo (default: your profile's, or this machine's)")
    .action(lazy(async () => (await import('./schedules.js')).addSchedule));

  forUser(schedules.command('delete'), 'lilith schedules delete 3')
    .description('delete a schedule or subscription, and cancel its task')
    .argument('<id>', 'as `schedules list` shows it', wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .action(lazy(async () => (await import('./schedules.js')).deleteSchedule));

  forUser(program.command('notifications'), 'lilith notifications --all')
    .description('show unread notifications, and mark them as read')
    .option('--all', 'show those that were read too')
    .action(lazy(async () => (await import('./schedules.js')).showNotifications));
}
