import { extensionOf } from '../../files/formats/format.js';
import { ToolError } from '../../tool.js';

/** A longer line is generated code, and would make these patterns slow. */
const MAX_LINE_CHARS = 400;
const NAME = String.raw`(?<name>[\p{L}_$][\p{L}\p{N}_$]*)`;
const STATEMENT = /^\s*(if|else|for|while|switch|catch|return|new|throw|await|case|do|goto)\b/;

/** `class` stands for any named type. */
export type Kind = 'class' | 'function' | 'variable';
type Patterns = Partial<Record<Kind, RegExp[]>>;

export interface Language {
  /** The first is the one that is shown. */
  names: string[];
  extensions: string[];
  patterns: Patterns;
}

const SCRIPT: Patterns = {
  class: [/^\s*(?:(?:export|default|declare|abstract|const) )*(?:class|interface|enum|type) NAME/],
  function: [
    /^\s*(?:(?:export|default|declare|async) )*function[ *]+NAME/,
    /^\s*(?:(?:export|const|let|var) |(?:module\.)?exports\.)+NAME(?::[^=]+)? ?= ?(?:async )?(?:function\b|\w+ =>|(?:<.*>)?\((?:.*\)(?::.*)? ?=>|$))/,
    /^\s+(?:(?:public|private|protected|static|async|override|get|set) )*[*#]?NAME(?:<.*>)?\([^'"()]*\)(?::[^;=]+)? ?\{/,
    /^\s+(?:(?:public|private|protected|static|async|override) )+[*#]?NAME(?:<.*>)?\(/,
  ],
  variable: [/^(?:export )?(?:const|let|var) NAME/],
};

const BRACES: Patterns = {
  class: [
    /^\s*(?:[\w@]+ )*(?:class|interface|enum|record|object|protocol|trait) NAME/,
    /^\s*(?:\w+ )*(?:struct|union) NAME ?(?:[{:<]|$)/,
  ],
  function: [
    /^\s*(?:[\w@]+ )*(?:fun|func|function|def) (?:<.*> )?(?:\w+\.)?NAME/,
    /^\s*(?:[\w:<>,.?[\]]+[ *&]+)+(?:\w+::)*NAME ?\((?:[^;]*$|.*\) ?\{)/,
  ],
  variable: [/^#define NAME/, /^\s*(?:\w+ )*(?:const|final) (?:[\w<>[\]]+ )?NAME ?=/],
};

const PYTHON: Patterns = {
  class: [/^\s*class NAME/],
  function: [/^\s*(?:async )?def NAME/],
  variable: [/^NAME ?(?::[^=]+)?=(?!=)/],
};

const GO: Patterns = {
  class: [/^type NAME/, /^\tNAME +(?:struct|interface) \{/],
  function: [/^func (?:\([^)]*\) )?NAME/],
  variable: [/^(?:const|var) NAME/],
};

const RUST: Patterns = {
  class: [/^\s*(?:pub\S* )?(?:unsafe )?(?:struct|enum|trait|type|union) NAME/],
  function: [/^\s*(?:(?:pub\S*|async|const|unsafe|extern|"C") )*fn NAME/, /^macro_rules! NAME/],
  variable: [/^\s*(?:pub\S* )?(?:const|static) (?:mut )?NAME/],
};

const RUBY: Patterns = {
  class: [/^\s*(?:class|module) (?:\w+::)*NAME/],
  function: [/^\s*def (?:self\.)?NAME/],
};

const SHELL: Patterns = { function: [/^\s*function NAME/, /^\s*NAME ?\(\)/] };

const LANGUAGES = [
  language('TypeScript', 'ts tsx mts cts', SCRIPT),
  language('JavaScript', 'js jsx mjs cjs vue svelte', SCRIPT),
  language('Python', 'py pyi', PYTHON),
  language('Go golang', 'go', GO),
  language('Rust', 'rs', RUST),
  language('Java', 'java', BRACES),
  language('Kotlin', 'kt kts', BRACES),
  language('Scala', 'scala', BRACES),
  language('C', 'c h', BRACES),
  language('C++', 'cpp cc cxx hpp hh h cu', BRACES),
  language('C# csharp', 'cs', BRACES),
  language('Swift', 'swift', BRACES),
  language('PHP', 'php', BRACES),
  language('Ruby', 'rb', RUBY),
  language('Shell', 'sh bash zsh', SHELL),
  language('Markdown', 'md markdown', {}),
  language('YAML', 'yml yaml', {}),
];

function language(names: string, extensions: string, templates: Patterns): Language {
  const compiled = Object.entries(templates).map(([kind, patterns]) => [
    kind,
    patterns.map(
      ({ source }) =>
        new RegExp(
          source.replace('NAME', () => NAME),
          'u',
        ),
    ),
  ]);
  const patterns = Object.fromEntries(compiled) as Patterns;
  return { names: names.split(' '), extensions: extensions.split(' '), patterns };
}

export function languageOf(file: string): Language | undefined {
  const extension = extensionOf(file).slice(1);
  return LANGUAGES.find(({ extensions }) => extensions.includes(extension));
}

export function isCode({ patterns }: Language): boolean {
  return patterns.function !== undefined;
}

/** Takes a language's name or an extension, such as `python`, `py` or `*.py`. */
export function isOfType(type: string): (file: string) => boolean {
  const word = type.toLowerCase().replace(/^\*?\./, '');
  const extensions = languageCalled(word)?.extensions ?? [word];
  return (file) => extensions.some((extension) => file.toLowerCase().endsWith(`.${extension}`));
}

export function requireCodeLanguage(name: string): void {
  const found = languageCalled(name.toLowerCase());
  if (found && isCode(found)) return;
  const known = LANGUAGES.filter(isCode).map(({ names }) => names[0]);
  throw new ToolError(`${name} is not one of ${known.join(', ')}. Use search_content.`);
}

function languageCalled(word: string): Language | undefined {
  return LANGUAGES.find(({ names, extensions }) =>
    [...names, ...extensions].some((name) => name.toLowerCase() === word),
  );
}

export function definitionIn(
  line: string,
  { patterns }: Language,
): { name: string; kind: Kind } | undefined {
  if (line.length > MAX_LINE_CHARS || STATEMENT.test(line)) return undefined;
  for (const [kind, expressions] of Object.entries(patterns)) {
    for (const expression of expressions) {
      const name = expression.exec(line)?.groups?.name;
      if (name) return { name, kind: kind as Kind };
    }
  }
  return undefined;
}
