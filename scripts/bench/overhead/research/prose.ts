const WORDS = `the of and to in was that for with by from at which their had were also after between
river council harbour survey railway parish century records bridge market northern village county
population built opened measured reported founded restored carried became remained early annual
public several during following station museum valley school trade water district`.split(/\s+/);

/** Seeded text that reads like English to an extractor: common words, commas and full stops. */
export class Prose {
  constructor(private state: number) {}

  number(below: number): number {
    return (this.state = (this.state * 48_271) % 2_147_483_647) % below;
  }

  words(count: number): string {
    return repeat(count, () => WORDS[this.number(WORDS.length)] ?? '', ' ');
  }

  sentence(): string {
    return `The ${this.words(6 + this.number(8))}, ${this.words(4 + this.number(8))}.`;
  }
}

export function repeat(count: number, part: (index: number) => string, between = ''): string {
  return Array.from({ length: count }, (_, index) => part(index)).join(between);
}
