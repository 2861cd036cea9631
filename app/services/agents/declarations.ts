import { InputError } from '../../../protocol/errors.js';
import { MAX_SKILL_DEPTH, type Delegate, type Skill } from '../../../protocol/skills.js';
import { fullPrices, type Prices } from '../../../protocol/usage.js';
import type { YamlValue } from '../../settings/yaml-file.js';

/** High on purpose: a budget that ends early is better than one that is overspent. */
const ASSUMED_PRICES: Prices = { input: 5, output: 25 };

/** What is particular to one type of skill. */
export type Body<Kind extends Skill> = Omit<Kind, 'name' | 'description' | 'tags' | 'model'>;

export interface Entry {
  skill: Skill;
  /** Where the user declared it. */
  yaml?: YamlValue;
  prices?: Prices;
  costBudget?: number;
}

/** The skills of one load. A later one of the same name replaces the earlier. */
export class Declarations {
  /** Any agent may list these, such as `call_code`, without declaring them. */
  builtInDelegates: Delegate[] = [];
  /** The files and folders that were read. */
  readonly sources = new Set<string>();
  private readonly entries = new Map<string, Entry>();
  private readonly uses: { name: string; yaml: YamlValue }[] = [];

  add(entry: Entry): void {
    this.entries.set(entry.skill.name, entry);
  }

  /** Takes all that was added so far as built in, so that no error points into its files. */
  markBuiltIn(): void {
    for (const entry of this.entries.values()) delete entry.yaml;
    this.uses.length = 0;
    this.builtInDelegates = this.skills.flatMap((skill) =>
      skill.type === 'agent' ? skill.delegates : [],
    );
  }

  get(name: string): Skill | undefined {
    return this.entries.get(name)?.skill;
  }

  /** A skill may be used before it is declared, so the name is checked at the end. */
  noteUse(name: string, yaml: YamlValue): void {
    this.uses.push({ name, yaml });
  }

  private get skills(): Skill[] {
    return [...this.entries.values()].map(({ skill }) => skill);
  }

  /** Checks how the skills call each other, and fills in what one must know of another. */
  link(root: string, warn: (warning: string) => void): Skill[] {
    for (const { name, yaml } of this.uses) {
      if (this.entries.has(name)) continue;
      const known = this.skills.filter(({ isPart }) => !isPart).map((skill) => skill.name);
      yaml.fail(`there is no skill named ${name}. There are: ${known.join(', ')}.`);
    }
    const heights = new Map<string, number>();
    for (const name of [root, ...this.entries.keys()]) this.heightOf([name], heights);
    return [...this.entries.values()].map((entry) => this.described(this.budgeted(entry, warn)));
  }

  /** How deep the calls go below the last skill of `trail`. */
  private heightOf(trail: string[], heights: Map<string, number>): number {
    const name = trail.at(-1) ?? '';
    const known = heights.get(name);
    if (trail.indexOf(name) < trail.length - 1) {
      this.blame(trail, `these agents call each other in a cycle: ${trail.join(' → ')}.`);
    }
    if (trail.length - 1 + (known ?? 0) > MAX_SKILL_DEPTH) {
      this.blame(trail, `agents nest over ${MAX_SKILL_DEPTH} deep: ${trail.join(' → ')}.`);
    }
    if (known !== undefined) return known;
    const below = this.calledBy(name).map((next) => 1 + this.heightOf([...trail, next], heights));
    heights.set(name, Math.max(0, ...below));
    return Math.max(0, ...below);
  }

  /** Points at the last call of `trail` that the user wrote. */
  private blame(trail: string[], problem: string): never {
    const last = trail.slice(0, -1).findLastIndex((name) => this.entries.get(name)?.yaml);
    const caller = this.entries.get(trail[last] ?? '')?.yaml;
    const use = this.uses.findLast(
      ({ name, yaml }) => name === trail[last + 1] && yaml.path === caller?.path,
    );
    const place = (use?.yaml ?? caller)?.place;
    throw new InputError(place ? `${place}: ${problem}` : problem);
  }

  private calledBy(name: string): string[] {
    const skill = this.get(name);
    if (!skill) return [];
    if (skill.type === 'agent') return skill.delegates.map((delegate) => delegate.skill);
    if (skill.type === 'chain') return skill.steps;
    if (skill.type === 'parallel') {
      return [...skill.branches, ...(typeof skill.merge === 'object' ? [skill.merge.skill] : [])];
    }
    const routes = skill.routes.map((route) => route.skill);
    return [skill.classifier, ...routes, ...(skill.otherwise ? [skill.otherwise] : [])];
  }

  /** Usage is not kept by model, so a budget counts it all at the dearest model's prices. */
  private budgeted({ skill, yaml, costBudget }: Entry, warn: (warning: string) => void): Skill {
    if (costBudget === undefined) return skill;
    const reached = new Set([skill.name]);
    for (const name of reached) this.calledBy(name).forEach((next) => reached.add(next));
    const known = [...reached]
      .filter((name) => this.get(name)?.type === 'agent')
      .map((name) => this.entries.get(name)?.prices);
    if (known.includes(undefined)) {
      warn(
        `${yaml?.at('runtime', 'costBudget').place}: a model has no prices, so a million tokens ` +
          `count as $${ASSUMED_PRICES.input} in and $${ASSUMED_PRICES.output} out. ` +
          'Set model.prices here, or prices in lilith.yml.',
      );
    }
    const dearest = (name: keyof Prices): number =>
      Math.max(...known.map((prices) => fullPrices(prices ?? ASSUMED_PRICES)[name]));
    const prices = {
      input: dearest('input'),
      output: dearest('output'),
      cached_input: dearest('cached_input'),
      cache_write: dearest('cache_write'),
    };
    return { ...skill, limits: { ...skill.limits, cost: { dollars: costBudget, prices } } };
  }

  /** A delegate with no description of its own takes its skill's. */
  private described(skill: Skill): Skill {
    if (skill.type !== 'agent') return skill;
    const delegates = skill.delegates.map(({ tool, skill, description }) => ({
      tool,
      skill,
      description: description || this.get(skill)?.description || `Give a task to ${skill}.`,
    }));
    return { ...skill, delegates };
  }
}
