import { Command } from 'commander';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

/** The program that a module builds, caught just before it would run. */
function programOf(module) {
  const { parseAsync } = Command.prototype;
  return new Promise((resolve, reject) => {
    Command.prototype.parseAsync = function () {
      Command.prototype.parseAsync = parseAsync;
      resolve(this);
      return new Promise(() => {});
    };
    import(`../../../dist/app/cli/${module}.js`).catch(reject);
  });
}

const walk = (command) => [command, ...command.commands.flatMap(walk)];
const nameOf = (command) =>
  `${command.parent ? nameOf(command.parent) + ' ' : ''}${command.name()}`;

function helpOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

test("every command's help has an example of that command, with flags that it takes", async () => {
  const commands = [await programOf('main'), await programOf('node-main')].flatMap(walk);
  const faults = commands.flatMap((command) => {
    const example = /^Examples?:\n(.*)/ms.exec(helpOf(command))?.[1] ?? '';
    if (!example.includes(nameOf(command))) return `${nameOf(command)} has no example`;
    const known = walk(command).flatMap(({ options }) => options.flatMap((o) => [o.long, o.short]));
    const flags = example.replace(/'.*?'/g, '').match(/(?<= )--[\w-]+/g) ?? [];
    return flags
      .filter((flag) => !known.includes(flag))
      .map((flag) => `${nameOf(command)} ${flag}`);
  });

  assert.ok(commands.map(nameOf).includes('lilith goal lease renew'));
  assert.equal(faults, []);
});

test.run();
