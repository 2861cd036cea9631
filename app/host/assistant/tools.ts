import type { Tool } from '../../../agent/tools/tool.js';
import { lazy } from '../../../agent/tools/lazy.js';
import type { AssistantSettings } from './settings.js';

type Load = (settings: AssistantSettings) => Promise<Tool[]>;

/** Each family's tools, and how to load them. The names alone are enough to check a configuration. */
const FAMILIES: { names: string[]; load: Load }[] = [
  {
    names: [
      ...['read_file', 'edit_file', 'write_file', 'list_files', 'search_content'],
      ...['code_search', 'project_map', 'run_tests'],
      ...['git_status', 'git_diff', 'git_log', 'git_commit', 'git_branch'],
    ],
    load: async ({ machine }) =>
      (await import('../../../agent/tools/project/index.js')).projectTools(machine),
  },
  {
    names: ['run_shell'],
    load: async ({ machine }) =>
      (await import('../../../agent/tools/shell/index.js')).shellTools(machine),
  },
  {
    names: ['web_search', 'fetch_url'],
    load: async ({ web }) =>
      (await import('../../../agent/tools/web/index.js')).assistantWebTools(web),
  },
  {
    names: [
      ...['notebook_edit', 'chunk_split', 'ocr', 'doc_gen'],
      ...['kb_create', 'kb_add', 'kb_search', 'kb_list'],
    ],
    load: async ({ machine }) =>
      (await import('../../../agent/tools/documents/index.js')).documentTools(machine),
  },
  {
    names: [
      ...['task_create', 'task_update', 'task_list'],
      ...['memory_store', 'memory_recall', 'memory_list', 'memory_forget'],
      ...['schedule_create', 'schedule_list', 'schedule_delete'],
      ...['notify', 'event_subscribe', 'event_list'],
      ...['profile_get', 'profile_update', 'learning_feedback', 'learning_strategies'],
    ],
    load: async ({ machine }) =>
      (await import('../../../actors/organiser/tools/index.js')).organiserTools(machine),
  },
  {
    names: ['browser', 'open_application', 'system_info', 'screenshot'],
    load: async ({ machine, web }) =>
      (await import('../../../agent/tools/system/index.js')).systemTools(machine, web.allowHosts),
  },
];

export const ASSISTANT_TOOL_NAMES = FAMILIES.flatMap(({ names }) => names);

/** Returns tools by name. A family's code is loaded when one of its tools is first wanted. */
export function toolLoader(
  settings: AssistantSettings,
): (names: readonly string[]) => Promise<Tool[]> {
  const families = FAMILIES.map(({ names, load }) => ({ names, load: lazy(() => load(settings)) }));
  return async (wanted) => {
    const needed = families.filter(({ names }) => names.some((name) => wanted.includes(name)));
    const tools = (await Promise.all(needed.map(({ load }) => load()))).flat();
    return wanted.flatMap((name) => tools.filter((tool) => tool.name === name));
  };
}
