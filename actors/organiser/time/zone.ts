import { DateTime, FixedOffsetZone, IANAZone, SystemZone } from 'luxon';
import { InputError } from '../../../protocol/errors.js';
import type { ProfileEntry } from '../../../protocol/organiser/records.js';

export const ZONE_KEY = 'timezone';

const OFFSET = /^(?:utc|gmt|z)? ?(?:([+-](?:0?\d|1[0-4]))(?::?([0-5]\d))?)?$/i;
/** The system would take BST for Bangladesh, and EST for a zone with no summer time. */
const ABBREVIATION = /^[a-z]{2,4}$/i;

/** Returns the name by which the zone is stored. */
export function readZone(text: string): string {
  const name = text.trim();
  const offset = OFFSET.exec(name);
  if (offset) {
    const [, hours = '+0', minutes = '00'] = offset;
    return FixedOffsetZone.parseSpecifier(`UTC${hours}:${minutes}`).name;
  }
  const zone = name.replaceAll(' ', '_');
  if (!ABBREVIATION.test(zone) && IANAZone.isValidZone(zone)) return inProperCase(zone);
  throw new InputError(
    `${JSON.stringify(name)} names no one time zone. Write it like America/New_York or UTC+2.`,
  );
}

/** The system's own name for a zone may be an older one, such as Asia/Calcutta. */
function inProperCase(zone: string): string {
  const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions();
  return timeZone.toLowerCase() === zone.toLowerCase() ? timeZone : zone;
}

/** The profile's zone, or else the machine's. */
export function zoneOf(profile: ProfileEntry[]): string {
  return profile.find(({ key }) => key === ZONE_KEY)?.value ?? SystemZone.instance.name ?? 'UTC';
}

export function describeTime(time: number, zone: string): string {
  const local = DateTime.fromMillis(time, { zone, locale: 'en-US' });
  const seconds = local.second === 0 ? '' : ':ss';
  return `${local.toFormat(`ccc yyyy-MM-dd HH:mm${seconds}`)} ${zone}`;
}
