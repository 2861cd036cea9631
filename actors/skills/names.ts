/** The tool with which an agent may end its loop. */
export const TERMINATE = 'terminate';

export const SHELL = 'run_shell';
