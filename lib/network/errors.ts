import { BaseError, HttpRequestError, InsufficientFundsError, RpcRequestError, TimeoutError } from "viem";

function* causes(error: unknown): Generator<object> {
  for (let link = error; typeof link === "object" && link !== null; link = Reflect.get(link, "cause"))
    yield link;
}

export const hasCause = (error: unknown, matches: (cause: object) => boolean): boolean =>
  [...causes(error)].some(matches);

/** The person said no in their wallet (EIP-1193). That is a choice, not a fault. */
export const isDeclined = (error: unknown): boolean =>
  hasCause(error, (cause) => Reflect.get(cause, "code") === 4001);

export const isUnreachable = (error: unknown): boolean =>
  hasCause(error, (cause) => cause instanceof HttpRequestError || cause instanceof TimeoutError);

const RATE_LIMITED = /rate.?limit|too many requests/i;

/** The node itself answered, and said no. Asking the same thing again will not help. */
export const isRefusedByNode = (error: unknown): boolean =>
  hasCause(
    error,
    (cause) => cause instanceof RpcRequestError && cause.code !== 429 && !RATE_LIMITED.test(cause.details),
  );

/** One line for a person. viem's own messages run to a page, and quote whole requests. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (!(error instanceof BaseError)) return oneLine(error.message);
  if (isUnreachable(error)) return "The network cannot be reached. Check that the console is running.";
  if (hasCause(error, (cause) => cause instanceof InsufficientFundsError)) {
    return "The account has too little gas for this. Top it up, and try again.";
  }
  const { shortMessage, details } = error;
  const adds = details && !shortMessage.includes(details) && !shortMessage.includes("reverted");
  return oneLine(adds ? `${shortMessage.split("\n")[0]} (${details})` : shortMessage);
}

const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, " ").trim();
