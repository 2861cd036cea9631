import { shareLimits, type Limits, type SharedLimits } from '../web/net/limiter.js';

export const REFERENCE_SERVICES = ['wikipedia', 'wayback', 'arxiv', 'crossref'] as const;
export type ReferenceService = (typeof REFERENCE_SERVICES)[number];

export interface SourceSettings {
  /** Replaces the service's own address. The user chose it, so it may be private. */
  url?: string;
  /** An e-mail address or a URL, by which the service can reach the user. */
  contact?: string;
  limits: SharedLimits;
}

/** It crosses to worker threads, which then share one count of requests for each service. */
export type ReferenceSettings = Record<ReferenceService | 'waybackIndex', SourceSettings>;

const MINUTE_MS = 60_000;

const ANONYMOUS_LIMITS: Record<ReferenceService, Limits> = {
  wikipedia: { requests: 10, perMs: MINUTE_MS, concurrent: 3 },
  // The archive publishes no figure.
  wayback: { requests: 30, perMs: MINUTE_MS, concurrent: 2 },
  // It asks for three seconds between arrivals, and a request can be slow to set out.
  arxiv: { requests: 1, perMs: 3_500, concurrent: 1 },
  crossref: { requests: 5, perMs: 1_000, concurrent: 1 },
};

const LIMITS_WITH_CONTACT: Partial<Record<ReferenceService, Limits>> = {
  wikipedia: { requests: 200, perMs: MINUTE_MS, concurrent: 3 },
  crossref: { requests: 10, perMs: 1_000, concurrent: 3 },
};

/** Call it once a process. */
export function referenceSettings(
  urls: Partial<Record<ReferenceService, string>>,
  contact?: string,
): ReferenceSettings {
  const entries = REFERENCE_SERVICES.map((name) => {
    const limits = (contact ? LIMITS_WITH_CONTACT[name] : undefined) ?? ANONYMOUS_LIMITS[name];
    return [name, { url: urls[name], contact, limits: shareLimits(limits) }];
  });
  // The index is limited apart from the archive, and may refuse everything while the archive works.
  const indexLimits = shareLimits({ ...ANONYMOUS_LIMITS.wayback, concurrent: undefined });
  const waybackIndex = { url: urls.wayback, contact, limits: indexLimits };
  return { ...Object.fromEntries(entries), waybackIndex } as ReferenceSettings;
}
