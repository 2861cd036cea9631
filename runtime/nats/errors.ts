import { ErrorCode, NatsError } from 'nats';
import { messageOf } from '../../protocol/errors.js';
import { Suspended } from '../errors.js';

/** JetStream's own error codes. */
export const API_ERROR = {
  noSuitablePeers: 10005,
  consumerNotFound: 10014,
  noMessage: 10037,
  sequenceNotFound: 10043,
  deleteFailed: 10057,
  nameInUse: 10058,
  streamNotFound: 10059,
  wrongLastSequence: 10071,
  storeFailed: 10077,
  /** An earlier write to the subject is still being agreed on. */
  writeInFlight: 10164,
} as const;

const NO_LEADER_CODES = [10008, 10009, 10118];
const NO_ANSWER: string[] = [ErrorCode.Timeout, ErrorCode.NoResponders, ErrorCode.Disconnect];

export function apiErrorOf(error: unknown): number | undefined {
  return error instanceof NatsError ? error.api_error?.err_code : undefined;
}

/** The client's own message for many of JetStream's errors is only "503". */
export function describe(error: unknown): string {
  return (
    (error instanceof NatsError ? error.api_error?.description : undefined) ?? messageOf(error)
  );
}

/** True of what a reconnection or a leader's election causes. The request may have taken effect. */
export function isPassing(error: unknown): boolean {
  if (!(error instanceof NatsError)) return false;
  const code = apiErrorOf(error);
  if (code === undefined) return NO_ANSWER.includes(error.code);
  return code === API_ERROR.writeInFlight || NO_LEADER_CODES.includes(code);
}

/** Trouble with NATS says nothing about a message, so it is suspended and never failed. */
export function brokerFailure(error: unknown): Suspended {
  return error instanceof Suspended
    ? error
    : new Suspended('broker', `NATS failed: ${describe(error)}`);
}
