import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import { unzipSync, type UnzipFileInfo } from 'fflate';
import { someOf } from '../../../text/clip.js';
import { ToolError } from '../../tool.js';
import { formatSize, MAX_FILE_BYTES } from '../sizes.js';

const MAX_MEMBERS = 100_000;
const DIRECTORY_ENTRY = { signature: 'PK\x01\x02', flagsAt: 8, checksumAt: 16 };
const DIRECTORY_END = 'PK\x05\x06';
const ENCRYPTED_FLAG = 1;

interface Member {
  path: string;
  /** The name as the archive spells it. */
  storedName: string;
  size: number;
  checksum: number;
  encrypted: boolean;
}

/** A zip archive, unpacked only in memory and only as far as it is asked for. */
export class Archive {
  private readonly members: Member[];

  constructor(
    private readonly bytes: Buffer,
    private readonly name: string,
  ) {
    this.members = membersOf(bytes);
  }

  has(prefix: string): boolean {
    return this.members.some(({ path }) => path.startsWith(prefix));
  }

  /** The media type that OpenDocument files and EPUB books keep in a member. */
  declaredType(): string {
    const declares = ({ path, encrypted }: Member): boolean => path === 'mimetype' && !encrypted;
    if (!this.members.some(declares)) return '';
    return new TextDecoder().decode(this.open('mimetype').bytes).trim();
  }

  listing(address: string): string {
    const heading = `[Zip archive. Files: ${this.members.length}. Read one as ${address}/NAME.]`;
    const lines = this.members.map(({ path, size }) => `${path} (${formatSize(size)})`);
    return [heading, ...lines].join('\n');
  }

  /** The member that `wanted` names or passes through, and the rest of that path. */
  open(wanted: string): { bytes: Uint8Array; name: string; member: string } {
    const found =
      this.members.find(({ path }) => path === wanted) ??
      this.members.find(({ path }) => wanted.startsWith(`${path}/`));
    if (!found) {
      const paths = this.members.map(({ path }) => path);
      const below = paths.filter((path) => path.startsWith(`${wanted}/`));
      const held = someOf(below.length > 0 ? below : paths);
      throw new ToolError(`${this.name} has no file ${wanted}. It holds ${held}.`);
    }
    return {
      bytes: this.unpack((path) => path === found.path).get(found.path) ?? new Uint8Array(),
      name: `${this.name}/${found.path}`,
      member: wanted.slice(found.path.length + 1),
    };
  }

  /** Each member gets a buffer of its declared size, so one that lies cannot outgrow the limit. */
  unpack(isWanted: (path: string) => boolean): Map<string, Uint8Array> {
    const wanted = this.members.filter(({ path }) => isWanted(path));
    const total = wanted.reduce((sum, { size }) => sum + size, 0);
    if (total > MAX_FILE_BYTES) {
      const sizes = `${formatSize(total)}, over the limit of ${formatSize(MAX_FILE_BYTES)}`;
      throw new ToolError(`${this.name} would unpack to ${sizes}.`);
    }
    if (wanted.some(({ encrypted }) => encrypted)) {
      throw new ToolError(`${this.name} is protected by a password.`);
    }
    const names = new Set(wanted.map(({ storedName }) => storedName));
    const files = unzipSync(this.bytes, { filter: ({ name }) => names.has(name) });
    // Of two members with one name, the later replaces the earlier.
    const latest = new Map(wanted.map((member) => [member.path, member]));
    const unpacked = new Map<string, Uint8Array>();
    for (const { path, storedName, checksum } of latest.values()) {
      const bytes = files[storedName];
      if (!bytes || crc32(bytes) !== checksum) {
        throw new ToolError(`${this.name} is damaged: ${path} has the wrong size or checksum.`);
      }
      unpacked.set(path, bytes);
    }
    return unpacked;
  }
}

function membersOf(bytes: Buffer): Member[] {
  if (bytes.lastIndexOf(DIRECTORY_END) < 0) throw new Error('It is damaged or cut short.');
  const entries: UnzipFileInfo[] = [];
  unzipSync(bytes, {
    filter(entry) {
      if (entries.push(entry) > MAX_MEMBERS) throw new Error(`It has over ${MAX_MEMBERS} members.`);
      return false;
    },
  });

  // fflate reads neither flags nor checksums, and would hand back cipher text or a cut file.
  // Both are in the directory that ends the archive, which is read here from its last entry.
  const { signature, flagsAt, checksumAt } = DIRECTORY_ENTRY;
  const members: Member[] = [];
  let at = bytes.length;
  for (const { name, originalSize } of entries.toReversed()) {
    at = bytes.lastIndexOf(signature, at - 1);
    const isFolder = /[/\\]$/.test(name);
    if (isFolder) continue;
    members.push({
      path: pathOf(name),
      storedName: name,
      size: originalSize,
      checksum: bytes.readUInt32LE(at + checksumAt),
      encrypted: (bytes.readUInt16LE(at + flagsAt) & ENCRYPTED_FLAG) !== 0,
    });
  }
  return members.reverse();
}

/** Spelled as a model's path arrives: forward slashes, and no `.`, `..` or leading slash. */
function pathOf(storedName: string): string {
  // macOS and Info-ZIP store UTF-8 names without saying so, which fflate reads as Latin-1.
  const raw = Buffer.from(storedName, 'latin1');
  const isUndeclaredUtf8 = raw.toString('latin1') === storedName && isUtf8(raw);
  const name = isUndeclaredUtf8 ? raw.toString() : storedName;
  const names = name.normalize().split(/[/\\]/);
  return names.filter((part) => !['', '.', '..'].includes(part)).join('/');
}
