import { setFlagsFromString } from 'node:v8';

/** V8 would let a heap grow to four times what is alive in it before it collects. */
const THRIFTY_HEAP = '--heap-growing-percent=30';

let isThrifty = false;

/**
 * Has every thread of the process collect garbage sooner. Call it only when much is alive: it costs
 * about a twentieth more CPU, and V8 refuses Node's compiled code while a flag differs.
 */
export function keepHeapsSmall(): void {
  if (!isThrifty) setFlagsFromString(THRIFTY_HEAP);
  isThrifty = true;
}
