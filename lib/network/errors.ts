import {
  BaseError,
  HttpRequestError,
  InsufficientFundsError,
  ResponseBodyTooLargeError,
  RpcRequestError,
  TimeoutError,
  WaitForCallsStatusTimeoutError,
  WaitForTransactionReceiptTimeoutError,
} from "viem";
import { HermesError, SendError } from "@/lib/protocol/errors";

/** The error and its chain of causes, outermost first. */
const causes = (error: unknown): object[] =>
  typeof error === "object" && error !== null ? [error, ...causes(Reflect.get(error, "cause"))] : [];

export const hasCause = (error: unknown, matches: (cause: object) => boolean): boolean =>
  causes(error).some(matches);

/** The user rejected the request in their wallet (EIP-1193 code 4001). This is not a failure. */
export const isUserRejection = (error: unknown): boolean =>
  hasCause(error, (cause) => Reflect.get(cause, "code") === 4001);

export const isInsufficientFunds = (error: unknown): boolean =>
  hasCause(error, (cause) => cause instanceof InsufficientFundsError);

/** The HTTP or JSON-RPC error among the causes, if there is one. */
function findResponseError(error: unknown): HttpRequestError | RpcRequestError | undefined {
  return causes(error).find((cause) => cause instanceof HttpRequestError || cause instanceof RpcRequestError);
}

const isTimeout = (error: unknown): boolean => hasCause(error, (cause) => cause instanceof TimeoutError);

export function isUnreachable(error: unknown): boolean {
  const response = findResponseError(error);
  return isTimeout(error) || (response instanceof HttpRequestError && (response.status ?? 500) >= 500);
}

const RATE_LIMITED = /rate.?limit|too many requests|request limit|per second/i;

/** Some providers use HTTP status 429, and others a JSON-RPC error on one call of a batch. */
export function isRateLimited(error: unknown): boolean {
  const response = findResponseError(error);
  if (!response) return false;
  return (
    response.status === 429 || Reflect.get(response, "code") === 429 || RATE_LIMITED.test(response.details)
  );
}

/** Parses a `Retry-After` header, which is a number of seconds or a future date, into milliseconds. */
export function parseRetryAfter(header: string | null | undefined): number | undefined {
  const ms = /^[\d.]+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  return ms >= 0 ? ms : undefined;
}

/** How long the server asked us to wait, from a cause's `retryAfterMs` or its response `headers`. */
export function getRetryAfterMs(error: unknown): number | undefined {
  for (const cause of causes(error)) {
    if ("retryAfterMs" in cause && typeof cause.retryAfterMs === "number") return cause.retryAfterMs;
    if ("headers" in cause && cause.headers instanceof Headers)
      return parseRetryAfter(cause.headers.get("retry-after"));
  }
  return undefined;
}

/** The node returned a JSON-RPC error other than a rate limit, so a retry will not help. */
export const isRefusedByNode = (error: unknown): boolean =>
  findResponseError(error) instanceof RpcRequestError && !isRateLimited(error);

/** The node or its gateway will not serve this request, as when it is not part of the caller's plan. */
export const isRefusedByProvider = (error: unknown): boolean =>
  isRefusedByNode(error) || [400, 401, 402, 403, 404, 410].includes(findResponseError(error)?.status ?? 0);

/** A guess: providers reject a large query with a custom error, a bare HTTP status or a time-out. */
export const isQueryTooLarge = (error: unknown): boolean =>
  isRefusedByNode(error) ||
  isTimeout(error) ||
  [400, 413, 504].includes(findResponseError(error)?.status ?? 0) ||
  hasCause(error, (cause) => cause instanceof ResponseBodyTooLargeError);

type TransientCode = "UNREACHABLE" | "RATE_LIMITED" | "STORAGE_FAILED" | "NOT_READY";

/** A failure that may go away on a retry. */
export class TransientError extends HermesError<TransientCode> {
  override name = "TransientError";
  readonly transient = true;

  constructor(
    message: string,
    { code = "NOT_READY", ...options }: ErrorOptions & { code?: TransientCode } = {},
  ) {
    super(code, message, options);
  }
}

export const isRetryable = (error: unknown): boolean =>
  isUnreachable(error) ||
  isRateLimited(error) ||
  hasCause(error, (cause) => Reflect.get(cause, "transient") === true);

/** How geth, anvil and Nethermind report a revert. Old contracts revert by an invalid opcode or jump. */
const FAILED_IN_EVM = /revert|invalid (opcode|jump)|EVM error|VM execution error/i;

/** Resolves to `undefined` if the contract reverted. Network and provider errors still reject. */
export const catchRevert = <T>(call: Promise<T>): Promise<T | undefined> =>
  call.catch((error: unknown) => {
    const response = findResponseError(error);
    const reachedContract =
      !response || Reflect.get(response, "code") === 3 || FAILED_IN_EVM.test(response.details);
    if (!reachedContract || isRetryable(error)) throw error;
    return undefined;
  });

/** The outage message from a console's 503 response, or from a `TransientError` that viem has wrapped. */
function findOutageMessage(error: unknown): string | undefined {
  const transient = causes(error).find((cause) => cause instanceof TransientError);
  if (transient) return transient.message;
  const response = findResponseError(error);
  // viem gives the body's `error` member as JSON.
  return response?.status === 503 ? /^"([^"\\]+)"$/.exec(response.details)?.[1] : undefined;
}

/** Formats an error as one line for a user. viem's own messages are long, and quote whole requests. */
export function formatError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (!(error instanceof BaseError)) return oneLine(error.message);
  if (isRateLimited(error)) return "The network's provider is limiting requests.";
  const outage = findOutageMessage(error);
  if (outage) return oneLine(outage);
  if (isUnreachable(error)) return "The network cannot be reached. Check that the console is running.";
  if (isInsufficientFunds(error)) return "The account has too little gas for this. Top it up, and try again.";
  const { shortMessage, details } = error;
  const detailsAddInfo = details && !shortMessage.includes(details) && !shortMessage.includes("reverted");
  return oneLine(detailsAddInfo ? `${shortMessage.split("\n")[0]} (${details})` : shortMessage);
}

const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, " ").trim();

/** Gives one of viem's errors a stable code, if a caller can act on it. Any other error is returned as it is. */
export function toHermesError(cause: unknown): unknown {
  if (!(cause instanceof BaseError)) return cause;
  const wrapped = causes(cause).find((each) => each instanceof HermesError);
  if (wrapped) return wrapped;
  const message = formatError(cause);
  if (isRateLimited(cause)) return new TransientError(message, { code: "RATE_LIMITED", cause });
  if (isUnreachable(cause)) return new TransientError(message, { code: "UNREACHABLE", cause });
  if (isInsufficientFunds(cause)) return new SendError("OUT_OF_GAS", message, { cause });
  const isUnconfirmed =
    cause instanceof WaitForTransactionReceiptTimeoutError || cause instanceof WaitForCallsStatusTimeoutError;
  return isUnconfirmed ? new SendError("OUTCOME_UNKNOWN", message, { cause }) : cause;
}
