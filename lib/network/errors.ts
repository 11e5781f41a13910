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

/** The person said no in their wallet (EIP-1193). That is a choice, not a fault. */
export const isDeclined = (error: unknown): boolean =>
  hasCause(error, (cause) => Reflect.get(cause, "code") === 4001);

export const isOutOfGas = (error: unknown): boolean =>
  hasCause(error, (cause) => cause instanceof InsufficientFundsError);

/** What a node or a gateway said, if anything did. */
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

/** Some providers say so in the status, and some in the error of one call in a batch. */
export function isRateLimited(error: unknown): boolean {
  const answer = answerIn(error);
  if (!answer) return false;
  return answer.status === 429 || Reflect.get(answer, "code") === 429 || RATE_LIMITED.test(answer.details);
}

/** The pause that a node's or a console's `Retry-After` header asks for, in milliseconds. */
export function pauseAskedBy(error: unknown): number | undefined {
  const header = [...causes(error)]
    .map((cause): unknown => Reflect.get(cause, "headers"))
    .find((headers) => headers instanceof Headers)
    ?.get("retry-after");
  return header ? Number(header) * 1000 || Date.parse(header) - Date.now() || undefined : undefined;
}

/** The node itself answered, and said no. Asking the same thing again will not help. */
export const isRefusedByNode = (error: unknown): boolean =>
  answerIn(error) instanceof RpcRequestError && !isRateLimited(error);

/** The node or its gateway will not serve this request, as when it is not part of the caller's plan. */
export const isRefusedByProvider = (error: unknown): boolean =>
  isRefusedByNode(error) || [400, 401, 402, 403, 404, 410].includes(answerIn(error)?.status ?? 0);

/** Providers refuse a large query with an error of their own, with a bare status, or by never finishing it. */
export const mayBeTooLarge = (error: unknown): boolean =>
  isRefusedByNode(error) ||
  timedOut(error) ||
  [400, 413, 504].includes(answerIn(error)?.status ?? 0) ||
  hasCause(error, (cause) => cause instanceof ResponseBodyTooLargeError);

/** Something that may well work if it is simply tried again later. */
export class PassingError extends Error {
  override name = "PassingError";
  readonly passing = true;
}

export const mayPass = (error: unknown): boolean =>
  isUnreachable(error) ||
  isRateLimited(error) ||
  hasCause(error, (cause) => Reflect.get(cause, "passing") === true);

/** How geth, anvil and Nethermind say that the code ran and failed. Old contracts fail by an invalid opcode or jump. */
const FAILED_IN_EVM = /revert|invalid (opcode|jump)|EVM error|VM execution error/i;

/** Gives `undefined` if a contract said no. It still rejects if the question did not get to the contract. */
export const unlessRefused = <T>(asking: Promise<T>): Promise<T | undefined> =>
  asking.catch((error: unknown) => {
    const answer = answerIn(error);
    const ran = !answer || Reflect.get(answer, "code") === 3 || FAILED_IN_EVM.test(answer.details);
    if (!ran || mayPass(error)) throw error;
    return undefined;
  });

/** What a console says is down, in its 503 or in an error of its own that viem has wrapped. */
function outageIn(error: unknown): string | undefined {
  const own = [...causes(error)].find((cause) => cause instanceof PassingError);
  if (own) return own.message;
  const answer = answerIn(error);
  // viem gives the body's `error` member as JSON.
  return answer?.status === 503 ? /^"([^"\\]+)"$/.exec(answer.details)?.[1] : undefined;
}

/** One line for a person. viem's own messages run to a page, and quote whole requests. */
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
