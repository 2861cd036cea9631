// Downloads nats-server from its makers, and checks it against the release's own checksums.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const RELEASES_URL = 'https://github.com/nats-io/nats-server/releases/download';

/** The oldest that Lilith supports, and the same as Debian's, so that all test the same server. */
const TAG = 'v2.10.27';
const CHECKSUMS_TIME_LIMIT_MS = 8_000;
const ARCHIVE_TIME_LIMIT_MS = 120_000;
const GO_ARCHITECTURES = { x64: 'amd64', ia32: '386', arm: 'arm7', ppc64: 'ppc64le' };

async function download(url, timeLimitMs) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(timeLimitMs) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`${url}: ${error.cause?.message || error.message}`, { cause: error });
  }
}

/** Works in `folder`, and gives the program's path. */
export async function fetchRelease(releasesUrl, folder) {
  const architecture = GO_ARCHITECTURES[process.arch] ?? process.arch;
  const build = `nats-server-${TAG}-${process.platform}-${architecture}`;
  const name = `${build}.tar.gz`;

  const checksums = await download(`${releasesUrl}/${TAG}/SHA256SUMS`, CHECKSUMS_TIME_LIMIT_MS);
  const line = String(checksums)
    .split('\n')
    .find((text) => text.endsWith(` ${name}`));
  if (!line) throw new Error(`the release has no ${name}`);

  const archive = await download(`${releasesUrl}/${TAG}/${name}`, ARCHIVE_TIME_LIMIT_MS);
  const checksum = createHash('sha256').update(archive).digest('hex');
  if (!line.startsWith(`${checksum} `)) throw new Error(`${name} does not match its checksum`);

  await writeFile(join(folder, name), archive);
  await promisify(execFile)('tar', ['-xzf', name, `${build}/nats-server`], { cwd: folder });
  return join(folder, build, 'nats-server');
}
