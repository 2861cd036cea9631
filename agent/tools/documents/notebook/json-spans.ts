export interface Span {
  start: number;
  end: number;
}

/** Where the items of an array lie, or an object's keys and values in turn. The JSON is valid. */
export function childrenOf(json: string, opening: number): Span[] {
  const children: Span[] = [];
  let child: Span | undefined;
  let depth = 0;

  for (let at = opening + 1; at < json.length; at++) {
    const character = json.charAt(at);
    if (character <= ' ') continue;
    if (depth === 0 && ']}'.includes(character)) break;
    if (depth === 0 && ',:'.includes(character)) {
      child = undefined;
      continue;
    }
    if (!child) children.push((child = { start: at, end: at }));
    if (character === '"') at = closingQuote(json, at);
    else if ('[{'.includes(character)) depth++;
    else if (']}'.includes(character)) depth--;
    child.end = at + 1;
  }
  return children;
}

/** Where the value of one of the outermost object's keys lies. */
export function valueOf(json: string, key: string): Span | undefined {
  const children = childrenOf(json, json.indexOf('{'));
  const index = children.findLastIndex(
    ({ start, end }, place) => place % 2 === 0 && JSON.parse(json.slice(start, end)) === key,
  );
  return index < 0 ? undefined : children[index + 1];
}

function closingQuote(json: string, opening: number): number {
  let at = opening + 1;
  while (json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
  return at;
}
