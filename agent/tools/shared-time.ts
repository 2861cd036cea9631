/** Times in whole milliseconds. Threads that are given the same memory see the same times. */
export type Times = BigInt64Array;

export function newTimes(count: number): Times {
  return new BigInt64Array(new SharedArrayBuffer(count * BigInt64Array.BYTES_PER_ELEMENT));
}

/** A clock that never goes back, and on which all threads agree. */
export function sharedNow(): number {
  return Math.floor(performance.timeOrigin + performance.now());
}
