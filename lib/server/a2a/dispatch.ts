import "server-only";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import { CallError, CODES, type RpcError } from "@/lib/a2a/dialects/errors";
import { isHermesAgent } from "@/lib/a2a/dialects/hermes-agent";
import { legacyTask, type Task03, withPartTypes } from "@/lib/a2a/dialects/legacy";
import { LEGACY_SEND, METHODS, type Rpc } from "@/lib/a2a/dialects/requests";
import { describeIssues } from "@/lib/protocol/fields";
import { type Guest, spendCall } from "./admission";
import type { CallerLimits } from "./caller-limits";
import { Handler } from "./handler";
import type { Admitted, Visit } from "./visit";

type Reply = { result?: unknown; error?: unknown };

/** For a stream, `result` is the first event and `more` yields the rest. */
export type Outcome = { result: unknown; more?: AsyncIterable<Reply> } | { error: RpcError };

const SHARED_WITH_LEGACY = [LEGACY_SEND, "tasks/get", "tasks/cancel"];

/** A caller may poll 6,000 times a minute, which must not fill the disk with audit entries. */
const AUDITED_READS_A_MINUTE = 60;

/** Rate-limits and validates one call, then runs it in the dialect that it was sent in. */
export async function dispatch(
  visit: Visit,
  guest: Guest,
  limits: CallerLimits,
  { id, method, params = {} }: Rpc,
  version: string | undefined,
): Promise<Outcome> {
  const known = METHODS.get(method);
  if (known) visit.action = method;
  const sends = known?.sends ?? false;
  const count = await spendCall(visit.call.host, visit.endpoint, guest, { sends });
  visit.routine = !sends && count > AUDITED_READS_A_MINUTE;
  if (version && version !== "1.0" && version !== "0.3")
    throw new CallError(CODES.VERSION_NOT_SUPPORTED, "This agent speaks versions 1.0 and 0.3 of A2A.");
  if (!known)
    throw new CallError(
      CODES.METHOD_NOT_FOUND,
      "A2A has no such method. To send, use SendMessage, message/send or tasks/send.",
    );
  const checked = known.params.safeParse(params);
  if (!checked.success)
    throw new CallError(CODES.INVALID_PARAMS, describeIssues(checked.error).slice(0, 500));

  const legacy = method === LEGACY_SEND;
  const admitted: Admitted = Object.assign(visit, {
    guest,
    limits,
    hermesAgent: isHermesAgent(id),
    dialect: legacy ? ("legacy" as const) : known.version,
  });
  const Transport = known.version === "1.0" ? JsonRpcTransportHandler : LegacyJsonRpcTransportHandler;
  const request = { jsonrpc: "2.0", id: 0, method: legacy ? "message/send" : method, params: checked.data };
  const reply = await new Transport(new Handler(admitted)).handle(request, new ServerCallContext());

  if (Symbol.asyncIterator in reply) {
    // A rejection happens before the first event, so it is returned as an error instead of a stream.
    const first = await reply
      .next()
      .catch((error: unknown) => ({ value: { error: JsonRpcTransportHandler.mapToJSONRPCError(error) } }));
    return outcomeOf(visit, first.value as Reply, reply as AsyncIterable<Reply>);
  }
  const outcome = outcomeOf(visit, reply);
  if ("error" in outcome || !SHARED_WITH_LEGACY.includes(method)) return outcome;
  return { result: (visit.legacyTask ? legacyTask : withPartTypes)(outcome.result as Task03) };
}

function outcomeOf(visit: Visit, { result, error }: Reply, more?: AsyncIterable<Reply>): Outcome {
  if (!error) return { result, more };
  const refusal = error as RpcError;
  // Internal errors are rethrown, because the SDK would expose their messages, even a database's.
  if (refusal.code === CODES.INTERNAL_ERROR) throw visit.failure ?? new Error(refusal.message);
  return { error: refusal };
}
