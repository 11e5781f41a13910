import { hasCause } from "@/lib/network/errors";

// Errors are matched by code and name, because `instanceof` fails between the command's bundle and Next's.

/** The SQLite, operating system and PostgreSQL codes for a full, failing or read-only disk. */
const WRITE_FAILURE_CODES = /^(SQLITE_(FULL|IOERR|READONLY)\w*|ENOSPC|EDQUOT|EFBIG|EROFS|53100|25006)$/;

const CHAIN_ERROR_NAMES = ["ChainUnavailableError", "HttpRequestError"];

export const CANNOT_WRITE_MESSAGE = "The console cannot write to its database. Its disk may be full.";

/** The database cannot be written, though it can probably still be read. */
export const isWriteFailure = (error: unknown): boolean =>
  hasCause(error, (cause) => WRITE_FAILURE_CODES.test(`${Reflect.get(cause, "code")}`));

/** A `catch` handler for optional writes, so that the response is still sent when the disk is full. */
export function ignoreWriteFailure(error: unknown): void {
  if (!isWriteFailure(error)) throw error;
}

/** Maps a transient error from a full disk or a chain outage to a 503. Other errors give undefined. */
export function toOutageResponse(
  error: unknown,
): { status: 503; message: string; headers: Record<string, string> } | undefined {
  const reason = isWriteFailure(error)
    ? CANNOT_WRITE_MESSAGE
    : hasCause(error, (cause) => CHAIN_ERROR_NAMES.includes(Reflect.get(cause, "name"))) &&
      "The console's chain does not answer.";
  if (!reason) return undefined;
  return { status: 503, message: `${reason} Try again later.`, headers: { "retry-after": "5" } };
}
