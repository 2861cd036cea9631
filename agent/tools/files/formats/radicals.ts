const RADICAL = /[\u2e80-\u2fd5]/g;
/** Unicode's normal form knows the traditional radicals. These are each other one and its character. */
const PAIRS =
  '⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟';

/** A font draws a radical and its character alike, so a PDF from Chromium often names the radical. */
export function withoutRadicals(text: string): string {
  return text.replace(RADICAL, (radical) => {
    const index = PAIRS.indexOf(radical);
    return index < 0 ? radical.normalize('NFKC') : PAIRS.charAt(index + 1);
  });
}
