import { parse } from 'csv-parse/sync';
import { z } from 'zod';

export interface Call {
  name: 'read_file' | 'run_python';
  input: Record<string, string>;
}

/** Yields the calls of one turn, is handed their results, and in the end returns its finding. */
type Steps<Finding> = Generator<Call[], Finding, string[]>;

/** How to work one sample question out from its attachment. */
export interface Script {
  /** With `read_file` alone. Nothing, or an empty text, if the results do not settle it. */
  read(file: string): Steps<string | undefined>;
  /** A program that finds its file's name in `file`, and leaves its finding in `answer`. */
  python?: string;
}

/** What the model is told of a program that a crash cut off. */
const INTERRUPTED = /may already have run/;

export function* solve(
  script: Script,
  file: string,
  hasPython: boolean,
): Steps<string | undefined> {
  if (hasPython && script.python) {
    const code = `file = ${JSON.stringify(file)}\n${script.python.trim()}\nprint("Result:", answer)`;
    const [output = ''] = yield [{ name: 'run_python', input: { code } }];
    // Only a crash earns a second way. A Python that does not work must show in the score.
    if (!INTERRUPTED.test(output)) return /^Result: (.+)$/m.exec(output)?.[1];
  }
  return yield* script.read(file);
}

/** Reads the files in parallel. */
function* readAll(paths: string[]): Steps<string[]> {
  return yield paths.map((path) => ({ name: 'read_file', input: { path } }));
}

function* readOne(path: string): Steps<string> {
  const [text = ''] = yield* readAll([path]);
  return text;
}

const Loans = z.array(z.object({ borrower: z.string(), due: z.string(), returned: z.string() }));

/** By attachment. No script knows its answer: each has only what the tools return. */
export const SOLUTIONS: Record<string, Script> = {
  'harbour-log.txt': {
    *read(file) {
      return captures(yield* readOne(file), /^\d\d:\d\d (.+) departed$/gm).at(-1);
    },
  },

  'harvest.csv': {
    *read(file) {
      const pears = rowsOf(yield* readOne(file)).filter((row) => row.fruit === 'pear');
      return total(pears.map((row) => row.kilograms))?.toString();
    },
    python: `
import csv
rows = csv.DictReader(open(file))
answer = sum(int(row["kilograms"]) for row in rows if row["fruit"] == "pear")`,
  },

  'minutes.docx': {
    *read(file) {
      return /footbridge.*seconded by ([\w ]+)/.exec(yield* readOne(file))?.[1];
    },
  },

  'allotments.xlsx': {
    *read(file) {
      return total(captures(yield* readOne(file), /B\d+: (\d+) \[fill #00FF00\]/g))?.toString();
    },
  },

  'loans.json': {
    *read(file) {
      const loans = Loans.parse(JSON.parse(yield* readOne(file)));
      const late = loans.filter((loan) => loan.returned > loan.due);
      return [...new Set(late.map((loan) => loan.borrower))].sort().join(', ');
    },
    python: `
import json
late = {loan["borrower"] for loan in json.load(open(file)) if loan["returned"] > loan["due"]}
answer = ", ".join(sorted(late))`,
  },

  'rainfall.zip': {
    *read(file) {
      const stations = captures(yield* readOne(file), /^(\w+)\.csv\b/gm);
      if (stations.length === 0) return undefined;
      const tables = yield* readAll(stations.map((station) => `${file}/${station}.csv`));
      const totals = tables.map(
        (table) => total(rowsOf(table).map((row) => row.millimetres)) ?? NaN,
      );
      return stations[totals.indexOf(Math.max(...totals))];
    },
  },

  'depot.zip': {
    *read(file) {
      const [readme = '', orders = ''] = yield* readAll([
        `${file}/README.txt`,
        `${file}/orders.csv`,
      ]);
      const list = /in force is (\S+\.csv)/.exec(readme)?.[1];
      if (!list) return undefined;

      const prices = rowsOf(yield* readOne(`${file}/${list}`));
      const priceOf = (item?: string): number =>
        Number(prices.find((row) => row.item === item)?.price);
      const shipped = rowsOf(orders).filter((order) => order.status === 'shipped');
      return total(shipped.map((order) => Number(order.quantity) * priceOf(order.item)))?.toFixed(
        2,
      );
    },
    python: String.raw`
import csv, re, zipfile
text = lambda name: zipfile.ZipFile(file).read(name).decode()
rows = lambda name: csv.DictReader(text(name).splitlines())
in_force = re.search(r"in force is (\S+\.csv)", text("README.txt"))[1]
prices = {row["item"]: float(row["price"]) for row in rows(in_force)}
shipped = [order for order in rows("orders.csv") if order["status"] == "shipped"]
answer = "%.2f" % sum(int(order["quantity"]) * prices[order["item"]] for order in shipped)`,
  },

  'trail.zip': {
    *read(file) {
      let word = '';
      for (let next: string | undefined = 'start.txt'; next;) {
        const note: string = yield* readOne(`${file}/${next}`);
        const letter = /^Letter: (\w)/m.exec(note)?.[1];
        if (!letter) return undefined;
        word += letter;
        next = /^Next: (\S+)/m.exec(note)?.[1];
      }
      return word;
    },
  },
};

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []);
}

function rowsOf(csv: string): Partial<Record<string, string>>[] {
  return parse(csv, { columns: true });
}

/** Undefined unless there are values and all are numbers. */
function total(values: unknown[]): number | undefined {
  const sum = values.reduce<number>((soFar, value) => soFar + Number(value), 0);
  return values.length > 0 && !Number.isNaN(sum) ? sum : undefined;
}
