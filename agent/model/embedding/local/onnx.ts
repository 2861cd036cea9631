// Writes a computation graph as an ONNX model. The field numbers are those of onnx.proto.

const IR_VERSION = 8;
const OPERATOR_SETS = { '': 17, 'com.microsoft': 1 };
const ELEMENT_TYPES = { Float32Array: 1, Int8Array: 3, BigInt64Array: 7 };
const ATTRIBUTE_TYPES = { integer: 2, integers: 7 };

type Elements = Float32Array | Int8Array | BigInt64Array;
type Attributes = Record<string, number | number[]>;
/** A protobuf field. A number is whole. */
type Field = [number: number, value: number | string | Uint8Array];

/** Each method returns the names of the values that it adds. */
export class Graph {
  private readonly fields: Field[] = [[2, 'graph']];
  private names = 0;

  /** Of 32-bit floats, in any shape. */
  input(name: string): string {
    this.fields.push([11, floatsNamed(name)]);
    return name;
  }

  constant(elements: Elements, shape = [elements.length]): string {
    const name = this.newName();
    const type = ELEMENT_TYPES[elements[Symbol.toStringTag]];
    const bytes = new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);
    this.fields.push([5, message(...repeated(1, shape), [2, type], [8, name], [9, bytes])]);
    return name;
  }

  integers(...values: number[]): string {
    return this.constant(BigInt64Array.from(values, BigInt));
  }

  /** An operator outside the standard set is written `domain:Name`. */
  apply(operator: string, inputs: string[], attributes: Attributes = {}): string {
    const output = this.newName();
    this.addNode(operator, inputs, [output], attributes);
    return output;
  }

  /** Into two parts, which are equal unless their sizes are given. */
  split(value: string, axis: number, sizes?: [number, number]): [string, string] {
    const parts: [string, string] = [this.newName(), this.newName()];
    this.addNode('Split', sizes ? [value, this.integers(...sizes)] : [value], parts, { axis });
    return parts;
  }

  toModel(output: string): Uint8Array {
    const sets = Object.entries(OPERATOR_SETS).map(([domain, version]) =>
      message([1, domain], [2, version]),
    );
    const graph = message(...this.fields, [12, floatsNamed(output)]);
    return message([1, IR_VERSION], [7, graph], ...repeated(8, sets));
  }

  private addNode(operator: string, inputs: string[], outputs: string[], given: Attributes): void {
    const [type = '', domain = ''] = operator.split(':').reverse();
    const attributes = Object.entries(given).map(([name, value]) =>
      Array.isArray(value)
        ? message([1, name], ...repeated(8, value), [20, ATTRIBUTE_TYPES.integers])
        : message([1, name], [3, value], [20, ATTRIBUTE_TYPES.integer]),
    );
    const values = [...repeated(1, inputs), ...repeated(2, outputs)];
    this.fields.push([1, message(...values, [4, type], ...repeated(5, attributes), [7, domain])]);
  }

  private newName(): string {
    return `v${this.names++}`;
  }
}

function floatsNamed(name: string): Uint8Array {
  return message([1, name], [2, message([1, message([1, ELEMENT_TYPES.Float32Array])])]);
}

function repeated(number: number, values: Field[1][]): Field[] {
  return values.map((value) => [number, value]);
}

function message(...fields: Field[]): Uint8Array {
  return Buffer.concat(
    fields.flatMap(([number, value]) => {
      if (typeof value === 'number') return [varint(number * 8), varint(value)];
      const bytes = typeof value === 'string' ? Buffer.from(value) : value;
      return [varint(number * 8 + 2), varint(bytes.length), bytes];
    }),
  );
}

function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Uint8Array.of(...bytes, Number(rest));
}
