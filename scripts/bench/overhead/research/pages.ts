// Three kinds of page, with the menus, scripts and markup that real ones put around their text.
import { Prose, repeat } from './prose.js';

function link(prose: Prose): string {
  const title = prose.words(2);
  const path = `/wiki/${title.replace(' ', '_')}_${prose.number(9999)}`;
  return `<a href="${path}" class="internal" title="${title}">${title}</a>`;
}

function paragraph(prose: Prose): string {
  const note = (): string =>
    `<sup class="reference"><a href="#note-${prose.number(99)}">[1]</a></sup>`;
  return `<p>${repeat(4, () => `${prose.sentence()} See ${link(prose)}.`, ' ')}${note()}</p>\n`;
}

function menu(prose: Prose, links: number): string {
  const item = (): string => `<li class="menu-item"><span class="label">${link(prose)}</span></li>`;
  return `<ul class="menu">${repeat(links, item)}</ul>\n`;
}

function table(prose: Prose, rows: number): string {
  const figure = (): string => `<td style="text-align:right">${prose.number(99_999)}</td>`;
  const row = (): string => `<tr><td>${link(prose)}</td>${repeat(4, figure)}</tr>\n`;
  const head = repeat(5, () => `<th scope="col">${prose.words(1)}</th>`);
  return `<table class="sortable"><tr>${head}</tr>${repeat(rows, row)}</table>\n`;
}

function sections(prose: Prose, count: number): string {
  return repeat(count, () => `<h2>${prose.words(3)}</h2>${repeat(4, () => paragraph(prose))}`);
}

const BODIES = {
  news: (prose: Prose) => sections(prose, 4),
  encyclopedia: (prose: Prose) =>
    `${sections(prose, 16)}${table(prose, 30)}<h2>References</h2>
    <ol>${repeat(150, () => `<li><cite>${prose.sentence()} ${link(prose)}</cite></li>`)}</ol>`,
  list: (prose: Prose) => sections(prose, 1) + table(prose, 300),
};

export type PageKind = keyof typeof BODIES;

/** Its main text opens with `proof`. */
export function pageOf(kind: PageKind, seed: number, proof: string): string {
  const prose = new Prose(seed);
  const title = prose.words(4);
  const state = Array.from({ length: 200 }, (_, id) => ({ id, teaser: prose.sentence() }));
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>${title}</title>
    <style>${repeat(400, (rule) => `.c${rule}{margin:${prose.number(40)}px;color:#333}`)}</style>
    <script>window.state = ${JSON.stringify(state)};</script></head>
    <body><header><nav>${menu(prose, 120)}</nav></header>
    <main><article><h1>${title}</h1><p>${prose.sentence()} It is filed as ${proof}.</p>
    ${BODIES[kind](prose)}</article></main>
    <aside class="related">${menu(prose, 40)}</aside><footer>${menu(prose, 60)}</footer></body></html>`;
}
