import { isUtf8 } from 'node:buffer';
import { unzipSync, type UnzipFileInfo } from 'fflate';
import { ToolError } from '../../tool.js';
import { someOf } from '../missing.js';
import { formatSize, MAX_FILE_BYTES } from '../sizes.js';

const MAX_MEMBERS = 100_000;
const LOCAL_HEADER = { signature: 'PK\x03\x04', flagsAt: 6, nameLengthAt: 26, nameAt: 30 };
const ENCRYPTED_FLAG = 1;

interface Member {
  path: string;
  /** The name as the archive spells it. */
  storedName: string;
  size: number;
}

/** A zip archive, unpacked only in memory and only as far as it is asked for. */
export class Archive {
  private readonly members: Member[] = [];

  constructor(
    private readonly bytes: Buffer,
    private readonly name: string,
  ) {
    unzipSync(bytes, {
      filter: (info) => {
        this.add(info);
        return false;
      },
    });
  }

  has(prefix: string): boolean {
    return this.members.some(({ path }) => path.startsWith(prefix));
  }

  listing(): string {
    const heading = `[Zip archive. Files: ${this.members.length}. Read one as ${this.name}/NAME.]`;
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
    if (this.isEncrypted(found)) throw new ToolError(`${this.name} is protected by a password.`);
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
    const names = new Set(wanted.map(({ storedName }) => storedName));
    const files = unzipSync(this.bytes, { filter: ({ name }) => names.has(name) });
    return new Map(Object.entries(files).map(([name, bytes]) => [pathOf(name), bytes]));
  }

  private add({ name, originalSize }: UnzipFileInfo): void {
    if (this.members.length === MAX_MEMBERS) {
      throw new ToolError(`${this.name} has more than ${MAX_MEMBERS} members.`);
    }
    const isFolder = /[/\\]$/.test(name);
    if (!isFolder) this.members.push({ path: pathOf(name), storedName: name, size: originalSize });
  }

  /** fflate does not look at this flag, and would hand back the cipher text. */
  private isEncrypted({ path }: Member): boolean {
    const { signature, flagsAt, nameLengthAt, nameAt } = LOCAL_HEADER;
    let at = this.bytes.indexOf(signature);
    for (; at !== -1; at = this.bytes.indexOf(signature, at + 1)) {
      const header = this.bytes.subarray(at);
      const name = header.toString('latin1', nameAt, nameAt + header.readUInt16LE(nameLengthAt));
      if (pathOf(name) === path) return (header.readUInt16LE(flagsAt) & ENCRYPTED_FLAG) !== 0;
    }
    return false;
  }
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
