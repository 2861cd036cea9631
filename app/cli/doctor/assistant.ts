import {
  DEFAULT_LANGUAGES,
  findTesseract,
  HOW_TO_GET_TESSERACT,
  languagesOf,
} from '../../../agent/tools/documents/tesseract.js';
import { programOf } from '../../../agent/tools/media/find.js';
import { findChromium, HOW_TO_GET_CHROMIUM } from '../../../agent/tools/system/browser/find.js';
import type { Environment } from '../../settings/environment.js';
import type { UserSettings } from '../../settings/settings.js';
import { failed, warning, type Finding } from './finding.js';
import { checkParser, checkProgram, type Need } from './programs.js';

const CHROMIUM: Need = {
  name: 'chromium',
  versionArgs: ['--version'],
  loss: 'the assistant has no browser, and doc_gen makes no PDF',
  fix: HOW_TO_GET_CHROMIUM,
};

const TESSERACT: Need = {
  name: 'tesseract',
  versionArgs: ['--version'],
  loss: 'the assistant has no OCR',
  fix: HOW_TO_GET_TESSERACT,
};

const GIT: Need = {
  name: 'git',
  versionArgs: ['--version'],
  loss: "the assistant's Git tools do not work",
  fix: 'Install Git: `apt install git` or `brew install git`.',
};

export function checkAssistantPrograms({ environment }: UserSettings): Promise<Finding[]> {
  return Promise.all([
    checkChromium(environment).catch((error) => failed(CHROMIUM.name, error, CHROMIUM.fix)),
    checkTesseract(environment).catch((error) => failed(TESSERACT.name, error, TESSERACT.fix)),
    checkProgram(programOf('git', environment), GIT),
  ]);
}

async function checkChromium(environment: Environment): Promise<Finding> {
  return checkProgram(findChromium(environment), CHROMIUM);
}

async function checkTesseract(environment: Environment): Promise<Finding> {
  const program = findTesseract(environment);
  const finding = await checkParser(program, TESSERACT);
  if (!program || finding.status !== 'ok') return finding;
  const languages = await languagesOf(program, new AbortController().signal);
  const lacking = DEFAULT_LANGUAGES.filter((language) => !languages.includes(language));
  if (lacking.length === 0) return finding;
  return warning(TESSERACT.name, `${finding.detail}, without ${lacking.join(', ')}`, TESSERACT.fix);
}
