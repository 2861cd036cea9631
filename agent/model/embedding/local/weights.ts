import { openSync, readSync } from 'node:fs';

const LENGTH_BYTES = 8;
const BFLOAT_BYTES = 2;

type Header = Record<string, { shape: number[]; data_offsets: [number, number] } | undefined>;

/** A safetensors file of bfloat16 values, read as they are needed. It stays open with its thread. */
export class Weights {
  private readonly file: number;
  private readonly header: Header;
  private readonly start: number;

  constructor(path: string) {
    this.file = openSync(path, 'r');
    const length = this.read(0, LENGTH_BYTES).readUInt32LE();
    this.header = JSON.parse(this.read(LENGTH_BYTES, length).toString()) as Header;
    this.start = LENGTH_BYTES + length;
  }

  /** All of a tensor, or `length` of its values from the index `first`. */
  values(name: string, first = 0, length?: number): Float32Array {
    const offsets = this.header[name]?.data_offsets;
    if (!offsets) throw new Error(`the weights have no ${name}`);
    const [begin, end] = offsets;
    const size = length === undefined ? end - begin : length * BFLOAT_BYTES;
    const halves = new Uint16Array(
      this.read(this.start + begin + first * BFLOAT_BYTES, size).buffer,
    );
    // A bfloat16 is the upper half of a float.
    const words = new Uint32Array(halves.length);
    for (let index = 0; index < words.length; index++) words[index] = halves[index]! << 16;
    return new Float32Array(words.buffer);
  }

  private read(position: number, size: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(size);
    if (readSync(this.file, bytes, 0, size, position) < size) {
      throw new Error('the weights are cut short');
    }
    return bytes;
  }
}
