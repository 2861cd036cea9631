export interface RegistryOptions {
  /** The path of an `agent-config.yml`. By default, the one that `lilith ask` would use. */
  config?: string;
  /** Where skills work. By default, the current folder. */
  folder?: string;
  /** Whose memory they use. */
  user?: string;
  /** Hears of trouble that fails nothing. */
  warn?: (warning: string) => void;
}

export interface SkillInfo {
  name: string;
  description: string;
  tags: string[];
}

export interface SkillRunOptions {
  /**
   * The same id again resumes that run, or returns its outcome. With another task, user or folder
   * it throws. Without an id, nothing is kept.
   */
  id?: string;
  /** Keeps nothing even with an `id`, which then only names the run while it goes on. */
  temporary?: boolean;
  /** Where it works. By default, the registry's folder. */
  folder?: string;
  /** Whether a risky action waits for `lilith approvals`. By default it is denied. */
  waitForApproval?: boolean;
  /** Cancels the run for good. */
  signal?: AbortSignal;
}

export interface SkillOutcome {
  /** The skill's reply or, unless `ok`, why there is none. */
  answer: string;
  ok: boolean;
  tool_calls: number;
  model_calls: number;
  seconds: number;
}

export interface RegisteredSkill extends SkillInfo {
  run(task: string, options?: SkillRunOptions): Promise<SkillOutcome>;
}

/** Since the registry was opened. A skill's calls by other skills count too. */
export interface SkillStatistics {
  calls: number;
  failures: number;
  seconds: number;
}

/** Every skill that the user's files and the built-in assistant give, to find and to run. */
export interface SkillRegistry {
  list(): RegisteredSkill[];
  /** Throws if there is none of this name. */
  get(name: string): RegisteredSkill;
  /** Best first, for a query in English or Chinese. Each has all of `tags`. */
  search(query: string, tags?: string[]): RegisteredSkill[];
  statistics(): Record<string, SkillStatistics>;
  close(): Promise<void>;
}
