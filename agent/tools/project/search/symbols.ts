import { excerpt } from '../../files/search/grep.js';
import { ToolError } from '../../tool.js';
import {
  definitionIn,
  isCode,
  isOfType,
  languageOf,
  requireCodeLanguage,
  type Kind,
  type Language,
} from './languages.js';
import { LEFT_OUT, Tree, type Start } from './tree.js';

const IDENTIFIER = /[\p{L}_$][\p{L}\p{N}_$]*/gu;
const IMPORT = /^\s*(?:import|from|(?:pub )?use|using|require|#include)\b|\brequire\(|\bfrom ['"]/;

/** In the order in which they are shown. */
const HEADINGS = {
  exact: 'Definitions:',
  similar: 'Definitions with a similar name:',
  import: 'Imports:',
  reference: 'References:',
};
type Group = keyof typeof HEADINGS;

export interface SymbolQuery extends Start {
  query: string;
  language?: string;
  type: 'all' | 'definition' | Kind | 'import' | 'reference';
  most: number;
}

export async function searchCode(query: SymbolQuery): Promise<string> {
  const { language: wanted, most } = query;
  if (wanted) requireCodeLanguage(wanted);
  const isWanted = wanted ? isOfType(wanted) : (): boolean => true;
  const name = nameIn(query.query);
  const lowerName = name.toLowerCase();
  const tree = new Tree(query);
  const found: Record<Group, string[]> = { exact: [], similar: [], import: [], reference: [] };
  let count = 0;

  for await (const file of tree.files()) {
    const language = languageOf(file);
    if (!language || !isCode(language) || !isWanted(file)) continue;
    for (const [index, line] of (await tree.lines(file)).entries()) {
      const at = line.toLowerCase().indexOf(lowerName);
      const group = at === -1 ? undefined : groupOf(line, language, name, query.type);
      if (!group) continue;
      count++;
      if (found[group].length < most) {
        found[group].push(`${file}:${index + 1}:${excerpt(line, at)}`);
      }
    }
  }
  if (count === 0) return tree.report([`No symbol matches ${name}.`], [LEFT_OUT]);
  const rest = `${most} of ${count}. Narrow the search, or raise max_results.`;
  return tree.report(underHeadings(found, most), count > most ? [rest] : []);
}

/** Of `def parse(text)` or `Reader.parse`, it is `parse`. */
function nameIn(query: string): string {
  const [head = ''] = query.split(/[(<]/);
  const name = head.match(IDENTIFIER)?.at(-1);
  if (name) return name;
  throw new ToolError('Give the name of a symbol. For other text, use search_content.');
}

function groupOf(
  line: string,
  language: Language,
  name: string,
  type: SymbolQuery['type'],
): Group | undefined {
  const defined = definitionIn(line, language);
  if (defined?.name.toLowerCase().includes(name.toLowerCase())) {
    const isExact = defined.name === name;
    if (['all', 'definition', defined.kind].includes(type)) return isExact ? 'exact' : 'similar';
    if (isExact) return undefined;
  }
  if (!line.match(IDENTIFIER)?.includes(name)) return undefined;
  const group = IMPORT.test(line) ? 'import' : 'reference';
  return ['all', 'reference', group].includes(type) ? group : undefined;
}

function underHeadings(found: Record<Group, string[]>, most: number): string[] {
  let room = most;
  return Object.entries(HEADINGS).flatMap(([group, heading]) => {
    const lines = found[group as Group].slice(0, room);
    room -= lines.length;
    return lines.length > 0 ? [heading, ...lines] : [];
  });
}
