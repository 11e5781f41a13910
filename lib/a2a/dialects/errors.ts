import { A2A_ERROR_CODE, A2A_ERROR_DOMAIN, ERROR_INFO_TYPE } from "@a2a-js/sdk/errors";

/** A2A has no code for a guard's refusal, so `REFUSED` is our own. */
export const A2A_ERROR_CODES = { ...A2A_ERROR_CODE, REFUSED: -32000 };

export type JsonRpcError = { code: number; message: string; data?: unknown };

/** An A2A request was rejected before it reached a task. */
export class A2aRequestError extends Error {
  override name = "A2aRequestError";

  constructor(
    readonly code: number,
    message: string,
    /** Overrides the HTTP response, whose status is otherwise 200 for a JSON-RPC error. */
    readonly http?: { status: number; headers?: Record<string, string> },
  ) {
    super(message);
  }
}

/** Adds the `ErrorInfo` detail that A2A 1.0 requires on each error that it defines. */
export function withErrorInfo({ code, message }: A2aRequestError): JsonRpcError {
  const reason = Object.entries(A2A_ERROR_CODE).find(([, each]) => each === code)?.[0];
  return { code, message, data: reason && [{ "@type": ERROR_INFO_TYPE, reason, domain: A2A_ERROR_DOMAIN }] };
}

const STATUS_NAMES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  408: "DEADLINE_EXCEEDED",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
};

const UNMET_PRECONDITIONS: number[] = [
  A2A_ERROR_CODES.TASK_NOT_CANCELABLE,
  A2A_ERROR_CODES.UNSUPPORTED_OPERATION,
  A2A_ERROR_CODES.VERSION_NOT_SUPPORTED,
];

export function restStatusOf({ code }: JsonRpcError): number {
  if (code === A2A_ERROR_CODES.TASK_NOT_FOUND || code === A2A_ERROR_CODES.METHOD_NOT_FOUND) return 404;
  return code === A2A_ERROR_CODES.INTERNAL_ERROR ? 500 : 400;
}

/** The error as the REST binding writes it (A2A 1.0, section 11.6). */
export function toRestError({ code, message, data = [] }: JsonRpcError, status: number): object {
  const name = UNMET_PRECONDITIONS.includes(code) ? "FAILED_PRECONDITION" : "INVALID_ARGUMENT";
  return { error: { code: status, status: STATUS_NAMES[status] ?? name, message, details: data } };
}
