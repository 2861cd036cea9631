import { z } from 'zod';
import { messageOf } from '../../../../protocol/errors.js';
import { ToolError } from '../../tool.js';

export const CellType = z.enum(['code', 'markdown', 'raw']);
export type CellType = z.infer<typeof CellType>;

const FIRST_MINOR_WITH_IDS = 5;
const ID_CHARS = 8;
const EMPTY = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';

const Outline = z.object({
  nbformat: z.literal(4),
  nbformat_minor: z.int().default(0),
  cells: z.array(z.object({ cell_type: z.string() })),
});

type Cell = Record<string, unknown>;

interface Span {
  start: number;
  end: number;
}

/**
 * Edits a notebook's own text, so that all else stays as it is. Parsing and printing it again
 * would round large numbers, turn 1.0 into 1 and reorder keys.
 */
export class Notebook {
  private readonly hasIds: boolean;
  private readonly list: Span;
  /** The text of each cell. */
  private readonly cells: string[];
  private readonly newline: string;
  private readonly indent: string;

  constructor(
    name: string,
    private readonly json = EMPTY,
  ) {
    this.hasIds = outlineOf(name, json).nbformat_minor >= FIRST_MINOR_WITH_IDS;
    this.list = valueOf(json, 'cells') as Span;
    this.cells = childrenOf(json, this.list.start).map(({ start, end }) => json.slice(start, end));
    const [, newline = '', indent = ''] = /^\s*\{(\r?\n)([ \t]+)/.exec(json) ?? [];
    this.newline = newline;
    this.indent = indent;
  }

  get count(): number {
    return this.cells.length;
  }

  insert(index: number, source: string, type: CellType = 'code'): void {
    if (index !== this.count) this.requireCell(index);
    const id = this.hasIds ? crypto.randomUUID().slice(0, ID_CHARS) : undefined;
    this.cells.splice(index, 0, this.print({ cell_type: type, id, source: linesOf(source) }));
  }

  replace(index: number, source: string | undefined, type: CellType | undefined): void {
    const cell = JSON.parse(this.requireCell(index)) as Cell;
    if (source !== undefined) cell.source = linesOf(source);
    this.cells[index] = this.print({ ...cell, cell_type: type ?? cell.cell_type });
  }

  delete(index: number): void {
    this.requireCell(index);
    this.cells.splice(index, 1);
  }

  toString(): string {
    const items = this.cells.map((cell) => this.lineAt(2) + cell).join(',');
    const list = items === '' ? '[]' : `[${items}${this.lineAt(1)}]`;
    return this.json.slice(0, this.list.start) + list + this.json.slice(this.list.end);
  }

  private requireCell(index: number): string {
    const cell = this.cells[index];
    if (cell !== undefined) return cell;
    const range = this.count === 0 ? 'has no cells' : `has cells 0 to ${this.count - 1}`;
    throw new ToolError(`There is no cell ${index}: the notebook ${range}.`);
  }

  /** Gives a cell the fields that its type must have, and no output of an earlier source. */
  private print(cell: Cell): string {
    const fields =
      cell.cell_type === 'code'
        ? { execution_count: null, outputs: [], attachments: undefined }
        : { execution_count: undefined, outputs: undefined };
    const whole = Object.entries({ metadata: {}, ...cell, ...fields });
    // Jupyter sorts keys, so its next save changes nothing.
    const sorted = Object.fromEntries(whole.sort(([left], [right]) => (left < right ? -1 : 1)));
    return JSON.stringify(sorted, null, this.indent).replaceAll('\n', this.lineAt(2));
  }

  private lineAt(depth: number): string {
    return this.newline + this.indent.repeat(depth);
  }
}

function outlineOf(name: string, json: string): z.infer<typeof Outline> {
  try {
    return Outline.parse(JSON.parse(json));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new ToolError(`${name} is not a Jupyter notebook of format 4.\n${cause}`);
  }
}

function linesOf(source: string): string[] {
  return source.replaceAll('\r\n', '\n').match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Where the items of an array lie, or an object's keys and values in turn. The JSON is valid. */
function childrenOf(json: string, opening: number): Span[] {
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
function valueOf(json: string, key: string): Span | undefined {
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
