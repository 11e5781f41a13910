import {
  BaseError,
  HttpRequestError,
  InsufficientFundsError,
  ResponseBodyTooLargeError,
  RpcRequestError,
  TimeoutError,
} from "viem";

function* causes(error: unknown): Generator<object> {
  for (let link = error; typeof link === "object" && link !== null; link = Reflect.get(link, "cause"))
    yield link;
}

export const hasCause = (error: unknown, matches: (cause: object) => boolean): boolean =>
  [...causes(error)].some(matches);

/** The user rejected the request in their wallet (EIP-1193 code 4001). This is not a failure. */
export const isDeclined = (error: unknown): boolean =>
  hasCause(error, (cause) => Reflect.get(cause, "code") === 4001);

export const isOutOfGas = (error: unknown): boolean =>
  hasCause(error, (cause) => cause instanceof InsufficientFundsError);

/** The HTTP or JSON-RPC error among the causes, if there is one. */
function answerIn(error: unknown): HttpRequestError | RpcRequestError | undefined {
  return [...causes(error)].find(
    (cause) => cause instanceof HttpRequestError || cause instanceof RpcRequestError,
  );
}

const timedOut = (error: unknown): boolean => hasCause(error, (cause) => cause instanceof TimeoutError);

export function isUnreachable(error: unknown): boolean {
  const answer = answerIn(error);
  return timedOut(error) || (answer instanceof HttpRequestError && (answer.status ?? 500) >= 500);
}

const RATE_LIMITED = /rate.?limit|too many requests|request limit|per second/i;

/** Some providers use HTTP status 429, and others a JSON-RPC error on one call of a batch. */
export function isRateLimited(error: unknown): boolean {
  const answer = answerIn(error);
  if (!answer) return false;
  return answer.status === 429 || Reflect.get(answer, "code") === 429 || RATE_LIMITED.test(answer.details);
}

export function pauseAskedBy(error: unknown): number | undefined {
  const header = [...causes(error)]
    .map((cause): unknown => Reflect.get(cause, "headers"))
    .find((headers) => headers instanceof Headers)
    ?.get("retry-after");
  return header ? Number(header) * 1000 || Date.parse(header) - Date.now() || undefined : undefined;
}

/** The node returned a JSON-RPC error other than a rate limit, so a retry will not help. */
export const isRefusedByNode = (error: unknown): boolean =>
  answerIn(error) instanceof RpcRequestError && !isRateLimited(error);

/** The node or its gateway will not serve this request, as when it is not part of the caller's plan. */
export const isRefusedByProvider = (error: unknown): boolean =>
  isRefusedByNode(error) || [400, 401, 402, 403, 404, 410].includes(answerIn(error)?.status ?? 0);

/** A guess: providers reject a large query with a custom error, a bare HTTP status or a time-out. */
export const mayBeTooLarge = (error: unknown): boolean =>
  isRefusedByNode(error) ||
  timedOut(error) ||
  [400, 413, 504].includes(answerIn(error)?.status ?? 0) ||
  hasCause(error, (cause) => cause instanceof ResponseBodyTooLargeError);

/** A failure that may go away on a retry. */
export class PassingError extends Error {
  override name = "PassingError";
  readonly passing = true;
}

export const mayPass = (error: unknown): boolean =>
  isUnreachable(error) ||
  isRateLimited(error) ||
  hasCause(error, (cause) => Reflect.get(cause, "passing") === true);

/** How geth, anvil and Nethermind report a revert. Old contracts revert by an invalid opcode or jump. */
const FAILED_IN_EVM = /revert|invalid (opcode|jump)|EVM error|VM execution error/i;

/** Resolves to `undefined` if the contract reverted. Network and provider errors still reject. */
export const unlessRefused = <T>(asking: Promise<T>): Promise<T | undefined> =>
  asking.catch((error: unknown) => {
    const answer = answerIn(error);
    const ran = !answer || Reflect.get(answer, "code") === 3 || FAILED_IN_EVM.test(answer.details);
    if (!ran || mayPass(error)) throw error;
    return undefined;
  });

/** The outage message from a console's 503 response, or from a `TransientError` that viem has wrapped. */
function outageIn(error: unknown): string | undefined {
  const own = [...causes(error)].find((cause) => cause instanceof PassingError);
  if (own) return own.message;
  const answer = answerIn(error);
  // viem gives the body's `error` member as JSON.
  return answer?.status === 503 ? /^"([^"\\]+)"$/.exec(answer.details)?.[1] : undefined;
}

/** Formats an error as one line for a user. viem's own messages are long, and quote whole requests. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (!(error instanceof BaseError)) return oneLine(error.message);
  if (isRateLimited(error)) return "The network's provider is limiting requests.";
  const outage = outageIn(error);
  if (outage) return oneLine(outage);
  if (isUnreachable(error)) return "The network cannot be reached. Check that the console is running.";
  if (isOutOfGas(error)) return "The account has too little gas for this. Top it up, and try again.";
  const { shortMessage, details } = error;
  const adds = details && !shortMessage.includes(details) && !shortMessage.includes("reverted");
  return oneLine(adds ? `${shortMessage.split("\n")[0]} (${details})` : shortMessage);
}

const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, " ").trim();
