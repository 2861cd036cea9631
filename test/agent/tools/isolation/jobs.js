import { writeFileSync } from 'node:fs';

export const echo = (input) => input;
export const describe = () => ({ pid: process.pid, variables: Object.keys(process.env) });
export const crash = () => process.exit(7);

export function fail() {
  throw new Error('Bad header');
}

export function chatter() {
  console.log('noise');
  console.error('noise');
}

/** Says who it is in `pidFile`, if there is one, and then never yields. */
export function spin(pidFile) {
  if (pidFile) writeFileSync(pidFile, String(process.pid));
  for (;;);
}

export function hoardBuffers() {
  const held = [];
  while (held.length < 64) held.push(Buffer.alloc(2 ** 23, 1));
  spin();
}
