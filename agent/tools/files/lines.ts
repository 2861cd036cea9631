const NEWLINE = 0x0a;
const SHORT_LINE_BYTES = 64;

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

  /** `indexOf` is left for long lines: its cost per call would take seconds over millions of short ones. */
  private endOf(start: number): number {
    const { bytes } = this;
    const near = Math.min(start + SHORT_LINE_BYTES, bytes.length);
    for (let end = start; end < near; end++) if (bytes[end] === NEWLINE) return end;
    const end = bytes.indexOf(NEWLINE, near);
    return end < 0 ? bytes.length : end;
  }
}
