// RTF has rows but no tables: each row says where its cells end, and the grid follows from that.
import { emptyCells, SAME_EDGE_TWIPS, table, type Cell } from './blocks.js';
import type { Control } from './rtf-syntax.js';

interface CellShape {
  right: number;
  continuesAbove?: boolean;
  continuesLeft?: boolean;
}

/** The row's definition that is in force. */
export class RowShape {
  left = 0;
  cells: CellShape[] = [];
  private next: Partial<CellShape> = {};

  get edges(): number[] {
    return [this.left, ...this.cells.map(({ right }) => right)];
  }

  apply({ word, value = 0 }: Control): void {
    if (word === 'trleft') this.left = value;
    else if (word === 'clvmrg') this.next.continuesAbove = true;
    else if (word === 'clmrg') this.next.continuesLeft = true;
    else if (word === 'cellx') {
      this.cells.push({ ...this.next, right: value });
      this.next = {};
    }
  }
}

export class OpenTable {
  /** The lines of the cell being read. */
  lines: string[] = [];
  private cells: string[][] = [];
  private readonly rows: { shape: RowShape; cells: string[][] }[] = [];

  endCell(): void {
    this.cells.push(this.lines);
    this.lines = [];
  }

  endRow(shape: RowShape): void {
    if (this.lines.length > 0) this.endCell();
    // LibreOffice ends a row once more for each cell of a table inside it.
    while (
      this.cells.length > (shape.cells.length || Infinity) &&
      this.cells.at(-1)?.length === 0
    ) {
      this.cells.pop();
    }
    if (this.cells.length > 0) this.rows.push({ shape, cells: this.cells });
    this.cells = [];
  }

  get isInRow(): boolean {
    return this.cells.length > 0;
  }

  close(): string[] {
    this.endRow(new RowShape());
    const columnAt = this.grid();
    const grid = this.rows.map(({ shape, cells }) => {
      const row = emptyCells(columnAt(shape.left));
      let owner: Cell | undefined;
      cells.forEach((lines, index) => {
        const { right = 0, continuesAbove, continuesLeft } = shape.cells[index] ?? {};
        const columns = Math.max(columnAt(right) - row.length, 1);
        const cell: Cell = { lines, columns, continuesAbove };
        if (continuesLeft && owner) owner.columns = (owner.columns ?? 1) + columns;
        else owner = cell;
        row.push(owner === cell ? cell : { lines }, ...emptyCells(columns - 1));
      });
      return row;
    });
    return ['', ...table(grid), ''];
  }

  /** Each cell lies under the first row's cell of its number, though their widths may differ. */
  private isRegular(): boolean {
    const [first = [], ...others] = this.rows.map(({ shape }) => shape.edges);
    const isUnder = (edges: number[], index: number): boolean => {
      const [left = 0, right = 0] = edges.slice(index, index + 2);
      const [ownLeft = 0, ownRight = 0] = first.slice(index, index + 2);
      const overlap = Math.min(right, ownRight) - Math.max(left, ownLeft);
      return overlap > Math.max(right - left, ownRight - ownLeft) / 2;
    };
    return others.every(
      (edges) =>
        edges.length === first.length && edges.slice(1).every((_, index) => isUnder(edges, index)),
    );
  }

  /** The number of the grid's line at an edge. */
  private grid(): (edge: number) => number {
    if (this.isRegular()) return () => 0;
    const edges = this.rows.flatMap(({ shape }) => shape.edges);
    const columns = new Map<number, number>();
    let column = -1;
    let start = -Infinity;
    for (const edge of [...new Set(edges)].sort((a, b) => a - b)) {
      if (edge - start > SAME_EDGE_TWIPS) [column, start] = [column + 1, edge];
      columns.set(edge, column);
    }
    return (edge) => columns.get(edge) ?? 0;
  }
}
