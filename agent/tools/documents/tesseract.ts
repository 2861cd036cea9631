import { runConfined } from '../media/confine.js';
import { programOf } from '../media/find.js';
import type { Program } from '../media/settings.js';
import { withScratch } from '../program.js';

export const DEFAULT_LANGUAGES = ['chi_sim', 'eng'];
export const HOW_TO_GET_TESSERACT =
  'Install Tesseract: `apt install tesseract-ocr tesseract-ocr-chi-sim` or `brew install tesseract tesseract-lang`.';

export function findTesseract(variables: Record<string, string | undefined>): Program | undefined {
  // Its threads spend more time waiting for each other than they save.
  return programOf('tesseract', variables, {
    OMP_THREAD_LIMIT: '1',
    TESSDATA_PREFIX: variables.TESSDATA_PREFIX,
  });
}

/** Those that it finds when it is confined. */
export async function languagesOf(tesseract: Program, signal: AbortSignal): Promise<string[]> {
  const { bytes } = await withScratch((folder) =>
    runConfined(tesseract, ['--list-langs'], { folder, signal }),
  );
  return bytes.toString().trim().split('\n').slice(1);
}
