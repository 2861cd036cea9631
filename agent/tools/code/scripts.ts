import { readFileSync } from 'node:fs';

export function pythonScript(name: 'describe' | 'shell' | 'survey' | 'warden'): string {
  return readFileSync(new URL(import.meta.resolve(`#assets/python/${name}.py`)), 'utf8');
}
