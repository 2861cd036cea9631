import { TERMINATE } from '../../../actors/skills/names.js';
import { TOOL_SEARCH } from '../../../actors/skills/tool-search.js';
import { ASSISTANT_TOOL_NAMES } from '../../host/assistant/tools.js';

/** Names that differ from Lilith's by more than letter case and punctuation. */
const OTHER_NAMES = {
  Bash: 'run_shell',
  shell: 'run_shell',
  WebFetch: 'fetch_url',
  Read: 'read_file',
  Write: 'write_file',
  Edit: 'edit_file',
  MultiEdit: 'edit_file',
  Glob: 'list_files',
  LS: 'list_files',
  Grep: 'search_content',
  app: 'open_application',
  application: 'open_application',
  system: 'system_info',
};

const TOOLS = new Map([
  ...[...ASSISTANT_TOOL_NAMES, TOOL_SEARCH, TERMINATE].map((name) => [bare(name), name] as const),
  ...Object.entries(OTHER_NAMES).map(([other, name]) => [bare(other), name] as const),
]);

/** Lilith's name for a tool, such as `read_file` for `ReadFile`. */
export function toolNamed(written: string): string | undefined {
  return TOOLS.get(bare(written));
}

export function isSameName(left: string, right: string): boolean {
  return bare(left) === bare(right);
}

/** The names that a model could not match to their tools by itself. */
export function aliasesAmong(written: readonly string[]): Record<string, string> | undefined {
  const aliases = written.flatMap((name) => {
    const tool = toolNamed(name);
    return tool && !isSameName(tool, name) ? [[name, tool] as const] : [];
  });
  return aliases.length > 0 ? Object.fromEntries(aliases) : undefined;
}

function bare(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}
