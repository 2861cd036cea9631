import { proxyFor } from '../../http/proxy.js';
import { readBytes } from '../files/disk.js';
import { ToolError } from '../tool.js';
import { Workspace } from '../workspace.js';
import { runConfined } from './confine.js';
import { INPUT, runChecked, withInput } from './program.js';
import type { Program } from './settings.js';
import { clockOf } from './times.js';

export const MAX_SIDE_PIXELS = 2048;
const MAX_INPUT_PIXELS = 200_000_000;
const SAMPLES_A_SECOND = 16_000;
const BYTES_A_SAMPLE = 2;

/** No playlist is among them: one could name any other file on this machine. */
const FILE_FORMATS = [
  'mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,ogg',
  'mp3,wav,w64,flac,aac,aiff,amr,au,caf,ac3,ape,wv',
  'gif,apng,ico,png_pipe,jpeg_pipe,webp_pipe,bmp_pipe,tiff_pipe,j2k_pipe,psd_pipe',
  'pbm_pipe,pgm_pipe,ppm_pipe',
].join();

const NO_STREAM = /does not contain any stream|Error opening output files/;
const UNKNOWN_FORMAT = /input( files)?: Invalid (data found|argument)/;

const QUIET = ['-nostdin', '-loglevel', 'error', '-max_pixels', String(MAX_INPUT_PIXELS)];
/** Each thread's stack counts toward the memory limit, and by default each core gets one. */
const FEW_THREADS = ['-threads', '2', '-filter_threads', '2'];
const FROM_FILE = ['-protocol_whitelist', 'file', '-format_whitelist', FILE_FORMATS, '-i', INPUT];
const SHRINK = `scale='min(iw,${MAX_SIDE_PIXELS})':'min(ih,${MAX_SIDE_PIXELS})':force_original_aspect_ratio=decrease`;
const ENCODERS = {
  png: ['-c:v', 'png', '-pix_fmt', 'rgba'],
  jpeg: ['-c:v', 'mjpeg', '-q:v', '3', '-pix_fmt', 'yuvj420p'],
};

/** A video on the web, as yt-dlp found it. */
interface Stream {
  url: string;
  headers: Record<string, string>;
}

/** Where the input is. With no folder it is a stream, which needs the network. */
interface InputAccess {
  folder?: string;
  proxy?: URL;
}

export class Ffmpeg {
  constructor(
    private readonly program: Program,
    private readonly signal: AbortSignal,
  ) {}

  /** An image in a common format, no larger than models look at. */
  convertImage(bytes: Uint8Array, format: keyof typeof ENCODERS): Promise<Buffer> {
    return withInput(bytes, (folder) => this.picture(FROM_FILE, format, { folder }));
  }

  framesOfFile(bytes: Uint8Array, times: number[]): Promise<Buffer[]> {
    return withInput(bytes, (folder) => this.frames(FROM_FILE, times, { folder }));
  }

  /** Downloads only the parts that hold these frames. */
  framesOfStream({ url, headers }: Stream, times: number[]): Promise<Buffer[]> {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const protocols = ['-protocol_whitelist', 'https,http,tls,tcp,crypto,httpproxy'];
    const proxy = proxyFor(new URL(url));
    // It would ignore such a proxy, and connect directly.
    if (proxy?.protocol === 'https:') throw new ToolError('ffmpeg cannot use an https:// proxy.');
    return this.frames([...protocols, '-headers', lines.join(''), '-i', url], times, { proxy });
  }

  /** A stretch of the sound as WAV, which every transcription server takes. */
  sound(
    bytes: Uint8Array,
    { start, seconds }: { start: number; seconds: number },
  ): Promise<{ bytes: Buffer; seconds: number }> {
    const stretch = ['-ss', String(start), ...FROM_FILE, '-t', String(seconds)];
    const speech = ['-vn', '-ac', '1', '-ar', String(SAMPLES_A_SECOND), '-map_metadata', '-1'];
    return withInput(bytes, async (folder) => {
      // To a file, since the header cannot be finished in a pipe.
      const args = [...stretch, ...speech, 'sound.wav'];
      await this.run(args, { folder }, 'sound');
      const wav = await readBytes(new Workspace(folder), ['sound.wav']);
      const samples = (wav.length - wav.indexOf('data') - 'dataSIZE'.length) / BYTES_A_SAMPLE;
      return { bytes: wav, seconds: samples / SAMPLES_A_SECOND };
    });
  }

  private async frames(input: string[], times: number[], access: InputAccess): Promise<Buffer[]> {
    const frames: Buffer[] = [];
    for (const time of times) {
      const seek = time > 0 ? ['-ss', String(time)] : [];
      const frame = await this.picture([...seek, ...input], 'jpeg', access);
      if (frame.length === 0) throw new ToolError(`The video has no frame at ${clockOf(time)}.`);
      frames.push(frame);
    }
    return frames;
  }

  private async picture(
    input: string[],
    format: keyof typeof ENCODERS,
    access: InputAccess,
  ): Promise<Buffer> {
    const output = ['-frames:v', '1', '-vf', SHRINK, ...ENCODERS[format], '-f', 'image2pipe', '-'];
    return this.run([...input, ...FEW_THREADS, ...output], access, 'picture');
  }

  private async run(
    args: string[],
    { folder, proxy }: InputAccess,
    wanted: string,
  ): Promise<Buffer> {
    const start = folder ? runConfined : runChecked;
    const run = { folder: folder ?? '/', signal: this.signal, proxy };
    try {
      return (await start(this.program, [...QUIET, ...FEW_THREADS, ...args], run)).bytes;
    } catch (error) {
      const complaint = error instanceof ToolError ? error.message : '';
      if (NO_STREAM.test(complaint)) throw new ToolError(`The file has no ${wanted}.`);
      if (!UNKNOWN_FORMAT.test(complaint)) throw error;
      throw new ToolError('The file is damaged, or is not an image, a recording or a video.');
    }
  }
}

export function needsFfmpeg(what: string): ToolError {
  return new ToolError(`${what} needs ffmpeg, which the user has not installed.`);
}
