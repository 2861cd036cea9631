// Finds the places that a page's scripts would fill, without running them.
import { named, names, type Element } from './dom.js';

const PROGRAM_TYPE = /^$|script|module|babel/i;
const WRITES =
  /\.(inner(HTML|Text)|textContent|append|insert(Row|Adjacent)|replaceChildren|html\(|text\()/;
const WRITES_IN_PLACE = /document\.write(ln)?\(/;
const WRITES_NO_TEXT = /src=|href=|<scr|%3Cscr|<style|Year\(/i;
const LOOK_UP = /(?:getElementById\(\s*["'`]|\(\s*["'`][#.])([\w-]+)/g;
const HOLDERS = names('div span p section main ul ol dl dd td tbody table pre output b strong');
const QUOTES_OR_CONTROLS = names('pre code a button');
const MOUNT = /^(root|app|__next|__nuxt|___gatsby|(react|vue)-?(root|app))$/i;
const DATA_NAME =
  /(^|[-_])(results?|data|table|rows|list|listings?|items|chart|prices?|output|content|timetable|schedule|scores?|stats|total|count)$/i;
const NOT_DATA =
  /(^|[\W_])(ads?|gpt|dfp)([\W_\d]|$)|advert|banner|comment|disqus|share|social|error|message|status|search|suggest|cookie|modal|captcha|player|related|recommend|taboola|outbrain|like|year|top|anchor|overlay|nav|menu|toc|head|foot|clear|space/i;
const WAITING =
  /^(loading|please wait|fetching|wird geladen|chargement|cargando|(正在)?加载中?|読み込み中)([\p{L} ]{0,30}(…|\.\.\.)|[.…]*)$/iu;
const BLANK = /^[-–—.…?\s]*$/;
const UNBOUND = /\{\{ ?[a-z_$][\w$.]*( \|[^{}]{1,40})? ?\}\}/;
const BOXES = names('div section ul ol dl table');
/** A page with more scripts than this has many empty boxes that no reader would miss. */
const MAX_FEW_SCRIPTS = 3;
const PLEA = /javascript|\bJS\b/i;
const MAX_PLEA_CHARS = 400;

export class Scripts {
  readonly hasTex: boolean;
  readonly hasPrograms: boolean;
  private readonly hasFiles: boolean;
  private readonly areFew: boolean;
  /** The ids and classes that scripts in the page look up, if they also write to the page. */
  private readonly targets = new Set<string>();

  constructor(scripts: Element[]) {
    const programs = scripts.filter((script) => PROGRAM_TYPE.test(script.get('type') ?? ''));
    this.hasTex = scripts.some((script) => script.get('type')?.startsWith('math/'));
    this.hasPrograms = programs.length > 0;
    this.hasFiles = programs.some((script) => script.has('src'));
    this.areFew = programs.length <= MAX_FEW_SCRIPTS;
    for (const { rawText } of programs) {
      if (!WRITES.test(rawText)) continue;
      for (const [, name = ''] of rawText.matchAll(LOOK_UP)) this.targets.add(name);
    }
  }

  wouldFill(element: Element): boolean {
    if (!this.hasPrograms || element.isHidden || !this.looksUnfilled(element)) return false;
    return !element.parent?.closest((box) => box.isHidden || QUOTES_OR_CONTROLS.has(box.name));
  }

  private looksUnfilled(element: Element): boolean {
    const { name, children, label } = element;
    if (name === 'script') {
      return WRITES_IN_PLACE.test(element.rawText) && !WRITES_NO_TEXT.test(element.rawText);
    }
    if (name === 'table' && element.find(named('th')) && !element.find(named('td'))) {
      return element.findAll(named('tr')).length === 1;
    }
    const [text = ''] = children;
    if (children.length > 1 || typeof text !== 'string') return element.get('aria-busy') === 'true';
    if (name === 'app-root') return true;
    if (!HOLDERS.has(name) || (name === 'pre' && text)) return false;

    const isWaiting = WAITING.test(text.trim()) || UNBOUND.test(text);
    if (!isWaiting && !BLANK.test(text)) return false;
    if (NOT_DATA.test(label)) return false;
    if (isWaiting || name === 'tbody' || element.get('aria-busy') === 'true') return true;
    const id = element.get('id') ?? '';
    if (MOUNT.test(id) || label.split(' ').some((word) => this.targets.has(word))) return true;
    const isSlot = id !== '' && (BOXES.has(name) || name === 'td' || text.trim() !== '');
    if (isSlot && this.areFew && (this.hasFiles || this.targets.size > 0)) return true;
    return (
      this.hasFiles && (DATA_NAME.test(id) || element.has('hx-get') || element.has('data-url'))
    );
  }
}

/** "Please enable JavaScript", which many pages say though they are whole without it. */
export function isPlea(noscript: Element): boolean {
  const { text } = noscript;
  return text.length <= MAX_PLEA_CHARS && PLEA.test(text);
}
