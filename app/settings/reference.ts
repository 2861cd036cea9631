import {
  REFERENCE_SERVICES,
  referenceSettings,
  type ReferenceService,
  type ReferenceSettings,
} from '../../agent/tools/reference/settings.js';
import { InputError } from '../../protocol/errors.js';
import type { Config } from './config-file.js';
import type { Environment } from './environment.js';

/** It goes into a header. */
const CONTACT = /^[ -~]{1,200}$/;

export function resolveReference(environment: Environment, config: Config): ReferenceSettings {
  const contact = environment.LILITH_CONTACT ?? config.contact;
  if (contact !== undefined && !CONTACT.test(contact)) {
    throw new InputError(
      'LILITH_CONTACT, or contact in lilith.yml, must be an e-mail address or a URL, in ASCII.',
    );
  }
  const urls = REFERENCE_SERVICES.map((name) => [name, urlOf(name, environment, config)] as const);
  return referenceSettings(Object.fromEntries(urls), contact);
}

function urlOf(
  name: ReferenceService,
  environment: Environment,
  config: Config,
): string | undefined {
  const variable = `${name.toUpperCase()}_URL`;
  const url = environment[variable] ?? config[name]?.url;
  if (url === undefined) return undefined;
  if (/^https?:\/\//i.test(url) && URL.canParse(url.replaceAll('{language}', 'en'))) return url;
  throw new InputError(
    `${variable}, or ${name}.url in lilith.yml, must be an http:// or https:// URL.`,
  );
}
