import { Marked, type Tokens, type TokenizerExtension } from 'marked';

/** Were a tag ever to slip through, it could still run and load nothing. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";
const SAFE_PROTOCOLS = ['http:', 'https:', 'mailto:'];
const CHINESE = /[\p{sc=Han}\u3000-\u303f\uff00-\uffef]/u;

const STYLE = `
body { max-width: 46em; margin: 2em auto; padding: 0 1em; color: #1f2328; overflow-wrap: break-word;
  font: 11pt/1.6 "Helvetica Neue", Arial, "PingFang SC", "Noto Sans CJK SC", sans-serif; }
h1, h2, h3, h4, h5, h6 { line-height: 1.25; margin: 1.4em 0 0.5em; break-after: avoid; }
a { color: #0b57d0; }
code { font: 0.9em Menlo, Consolas, "DejaVu Sans Mono", "Noto Sans CJK SC", monospace; }
pre, :not(pre) > code, th { background: #f3f4f6; print-color-adjust: exact; }
pre { padding: 0.8em 1em; white-space: pre-wrap; tab-size: 4; }
blockquote { margin: 1em 0; padding-left: 1em; border-left: 3px solid #c9ced6; color: #555; }
table { border-collapse: collapse; margin: 1em 0; }
th, td { border: 1px solid #c9ced6; padding: 0.3em 0.7em; }
td { min-width: 2em; }
td a, td code { overflow-wrap: anywhere; }
th:not([align]) { text-align: left; }
tr { break-inside: avoid; }
@media print { body { max-width: none; margin: 0; padding: 0 1px; } }`;

/** CommonMark wants a space after `**注意：**`, and Chinese is written with none. */
const chineseBold: TokenizerExtension = {
  name: 'chineseBold',
  level: 'inline',
  tokenizer(source) {
    const [raw, text = ''] = /^\*\*(?!\s)([^*`\n]+)(?<![\s\\])\*\*/.exec(source) ?? [];
    if (!raw || !CHINESE.test(text)) return undefined;
    return { type: 'strong', raw, text, tokens: this.lexer.inlineTokens(text) };
  },
};

/** HTML in the Markdown stays text, and an image becomes a link to it. */
export function markdownToHtml(markdown: string): { body: string; title: string } {
  const anchors = new Set<string>();
  let title: string | undefined;
  const marked = new Marked({
    extensions: [chineseBold],
    tokenizer: { html: () => undefined, tag: () => undefined },
    renderer: {
      heading({ depth, tokens }) {
        const content = this.parser.parseInline(tokens);
        const words = content.replace(/<[^>]*>/g, '');
        title ??= words;
        return `<h${depth} id="${anchorOf(words, anchors)}">${content}</h${depth}>\n`;
      },
      link(link) {
        return isSafe(link) ? false : this.parser.parseInline(link.tokens);
      },
      image({ href, raw, text }) {
        const label = `[${text || 'image'}]`;
        const tokens = [{ type: 'text', raw, text: label }];
        return this.link({ type: 'link', raw, href, text: label, tokens });
      },
      checkbox: ({ checked }) => (checked ? '☑ ' : '☐ '),
    },
  });
  const body = marked.parse(markdown, { async: false });
  return { body, title: title ?? 'Document' };
}

export function markdownToPage(markdown: string): string {
  const { body, title } = markdownToHtml(markdown);
  return `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}
</style>
</head>
<body>
${body}</body>
</html>
`;
}

/** A browser reads `javascript&colon;` as a scheme too, so an address must not start with `&…;`. */
function isSafe({ href }: Tokens.Link): boolean {
  if (URL.canParse(href)) return SAFE_PROTOCOLS.includes(new URL(href).protocol);
  return !/^[^/?#]*[&:]/.test(href);
}

/** As GitHub names it, so that a table of contents works. */
function anchorOf(heading: string, taken: Set<string>): string {
  const words = heading.toLowerCase().replace(/&#?\w+;|[^\p{L}\p{N} _-]/gu, '');
  const slug = words.replaceAll(' ', '-');
  let anchor = slug;
  for (let number = 1; taken.has(anchor); number++) anchor = `${slug}-${number}`;
  taken.add(anchor);
  return anchor;
}
