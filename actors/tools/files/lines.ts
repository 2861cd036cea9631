const NEWLINE = 0x0a;

/** UTF-8 text, addressed by line from 1. As bytes, a large file stays off the thread's heap. */
export class Lines {
  readonly count: number = 0;
  // Paging moves forward, so the last place found is the best place to search from.
  private bookmark = { line: 1, start: 0 };

  constructor(readonly bytes: Buffer) {
    for (let start = 0; start < bytes.length; start = this.endOf(start) + 1) this.count++;
  }

  /** The line's bytes, without its line break. */
  at(wanted: number): Buffer {
    let { line, start } = wanted >= this.bookmark.line ? this.bookmark : { line: 1, start: 0 };
    for (; line < wanted; line++) start = this.endOf(start) + 1;
    const end = this.endOf(start);
    this.bookmark = { line: line + 1, start: end + 1 };
    return this.bytes.subarray(start, end);
  }

  /** Not `indexOf`, whose cost per call would take seconds over millions of short lines. */
  private endOf(start: number): number {
    const { bytes } = this;
    let end = start;
    while (end < bytes.length && bytes[end] !== NEWLINE) end++;
    return end;
  }
}
