import { InvalidArgumentError, Option } from 'commander';

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const number = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
    if (number >= min && number <= max) return number;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export function dollars(text: string): number {
  const amount = /^\$?(\d+\.?\d*|\.\d+)(e-?\d{1,2})?$/i.exec(text.trim())?.[0];
  if (amount) return Number(amount.replace('$', ''));
  throw new InvalidArgumentError('It must be an amount of US dollars, such as 5 or 0.25.');
}

export function toolNames(text: string): string[] {
  const names = text.toLowerCase().match(/[^\s,;]+/g) ?? [];
  return names.filter((name) => name !== 'none');
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function splitOption(description: string): Option {
  return new Option('--split <validation|test>', description).argParser((text) => {
    const split = text.trim().toLowerCase();
    if (split === 'validation' || split === 'test') return split;
    throw new InvalidArgumentError('It must be validation or test.');
  });
}

export function example(command: string): string {
  return `\nExample:\n  ${command}`;
}
