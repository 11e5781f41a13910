import "server-only";
import {
  CallError,
  CODES,
  type RpcError,
  restError,
  restStatusOf,
  withErrorInfo,
} from "@/lib/a2a/dialects/errors";
import { majorMinor, type RpcId } from "@/lib/a2a/dialects/requests";
import { tokenMark } from "@/lib/a2a/model/endpoint";
import { explain } from "@/lib/network/errors";
import { tryNormalizeName } from "@/lib/protocol/names";
import { entryAllowing } from "../allowed-names";
import { outageOf } from "../outages";
import { bearerOf, JsonReply, type RouteCall } from "../route";
import type { AuditNote } from "../tasks/batch";
import { admit, TooManyError, turnAway } from "./admission";
import { CallerLimits } from "./caller-limits";
import { serveCard } from "./card";
import { dispatch, type Outcome } from "./dispatch";
import { type Endpoint, readEndpoint } from "./endpoints";
import { eventStream } from "./event-stream";
import { readRestCall, readRpcCall } from "./read-call";
import { unlessWriteFailure } from "./side-writes";
import { allTokens, hashOf, isLive } from "./tokens";
import { auditNote, type Visit } from "./visit";

const CARD_PATH = /^(\.well-known\/agent(-card)?\.json)?$/;

/** How to format the response. JSON-RPC is served at the endpoint's URL, and REST at paths below it. */
type Binding = { rest: boolean; id: RpcId; errorsAsEvents?: boolean };

/** A2A 0.3 clients hide the error unless the response to these methods is an event stream. */
const STREAMS_OF_03 = ["message/stream", "tasks/resubscribe"];

const acceptsEvents = ({ headers }: RouteCall["request"]): boolean =>
  headers.get("accept")?.includes("text/event-stream") ?? false;

const noEndpoint = () =>
  new CallError(CODES.REFUSED, "No agent of that name has an A2A endpoint enabled here.", { status: 404 });

/** Handles every request to an agent's A2A URL. A GET of the URL itself also returns the agent card. */
export async function serveEndpoint(call: RouteCall): Promise<Response | JsonReply> {
  const { request, params } = call;
  const path = Array.isArray(params.path) ? params.path.join("/") : "";
  const binding: Binding = { rest: path !== "", id: null };
  let visit: Visit | undefined;
  try {
    const endpoint = await findEndpoint(call, String(params.name));
    const version = majorMinor(
      request.headers.get("a2a-version") ?? new URL(request.url).searchParams.get("A2A-Version"),
    );
    if (CARD_PATH.test(path) && request.method !== "POST") {
      if (!endpoint.settings.enabled) throw noEndpoint();
      return await serveCard(call, endpoint, version);
    }
    visit = { call, endpoint, action: "call" };
    if (!endpoint.settings.enabled) await turnAway(call, noEndpoint());
    const guest = await admit(call, endpoint);
    visit.guest = guest;
    const limits = new CallerLimits(visit, guest);
    limits.holdRequest();
    const rpc = binding.rest
      ? await readRestCall(request, path, limits)
      : await readRpcCall(request, limits, (id) => Object.assign(binding, { id }));
    binding.errorsAsEvents = STREAMS_OF_03.includes(rpc.method) && acceptsEvents(request);
    const outcome = await dispatch(visit, guest, limits, rpc, version);
    await ("error" in outcome ? audit(visit, "refused", outcome.error.message) : audit(visit, "ok"));
    return "error" in outcome ? refuse(binding, outcome.error) : answer(binding, outcome);
  } catch (error) {
    const outage = outageOf(error);
    if (outage) return refuse(binding, { code: CODES.INTERNAL_ERROR, message: outage.message }, outage);
    if (!(error instanceof CallError)) {
      if (!request.signal.aborted) call.logger.error({ part: "a2a" }, explain(error));
      return refuse(
        binding,
        { code: CODES.INTERNAL_ERROR, message: "The console could not do that. Try again." },
        { status: 500 },
      );
    }
    if (visit && (!(error instanceof TooManyError) || error.audited))
      await audit(visit, "refused", error.message);
    return refuse(binding, withErrorInfo(error), error.http);
  }
}

async function audit(visit: Visit, outcome: "ok" | "refused", detail?: string): Promise<void> {
  if (visit.audited || visit.routine) return;
  const note = { ...auditNote(visit, outcome, detail), ...(!visit.guest && (await refusedToken(visit))) };
  await visit.call.host.log.audit(note).catch(unlessWriteFailure);
}

/** Identifies a rejected caller by its current or revoked token, for the owner's audit log only. */
async function refusedToken({ call, endpoint }: Visit): Promise<Partial<AuditNote> | undefined> {
  const hash = hashOf(bearerOf(call.request) ?? "");
  const token = (await allTokens(call.db, endpoint.id)).find((each) => each.hash === hash);
  if (!token) return undefined;
  const detail = isLive(token)
    ? "The endpoint is off."
    : `The token ${tokenMark(token.id)} has been revoked.`;
  return { caller: token.id, actor: token.label, detail };
}

async function findEndpoint(call: RouteCall, typedName: string): Promise<Endpoint> {
  const { host } = call;
  const name = tryNormalizeName(typedName);
  if (!name || !entryAllowing(call, name)) throw noEndpoint();
  const endpoint = await readEndpoint(host, name, await host.holderOf(name));
  if (!endpoint.stored) throw noEndpoint();
  return endpoint;
}

function refuse(
  { rest, id, errorsAsEvents }: Binding,
  error: RpcError,
  http?: CallError["http"],
): Response | JsonReply {
  if (errorsAsEvents && !http) return eventStream({ jsonrpc: "2.0", id, error }, [].values());
  if (!rest) return new JsonReply({ jsonrpc: "2.0", id, error }, http?.status, http?.headers);
  const status = http?.status ?? restStatusOf(error);
  return new JsonReply(restError(error, status), status, http?.headers);
}

function answer(
  { rest, id }: Binding,
  { result, more }: Exclude<Outcome, { error: RpcError }>,
): Response | JsonReply {
  const wrap = (value: unknown) => (rest ? (value ?? {}) : { jsonrpc: "2.0", id, result: value });
  if (!more) return new JsonReply(wrap(result));
  async function* wrapAll(replies: AsyncIterable<{ result?: unknown }>): AsyncGenerator<unknown> {
    for await (const reply of replies) yield wrap(reply.result);
  }
  return eventStream(wrap(result), wrapAll(more));
}
