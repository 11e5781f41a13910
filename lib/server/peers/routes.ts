import "server-only";
import * as z from "zod";
import { discoverCard } from "@/lib/a2a/outbound/discover";
import { isSettled } from "@/lib/a2a/task/events";
import { addToGuardReport, EMPTY_GUARD_REPORT, formatGuardNotice } from "@/lib/a2a/task/guard-report";
import { idField } from "@/lib/a2a/task/message";
import { buildTaskView } from "@/lib/a2a/task/view";
import {
  type CallView,
  type Discovery,
  MAX_LISTED_CALLS,
  MAX_PEERS,
  PARTIAL_SAVE_STATUS,
  type Peer,
  type PeerEdit,
  peerCallSchema,
  peerEditSchema,
  peerField,
  peerSchema,
} from "@/lib/api/peers";
import { describePeerChange } from "../agents/describe-changes";
import { type AgentEndpoint, ensureEndpointRow } from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import { HttpError, parseInput, parseQuery, type RouteCall, readJsonRequest } from "../http/route";
import {
  continueOutboundTask,
  createOutboundMessage,
  OUTBOUND_CALLER,
  readOutboundCall,
  startOutboundTask,
} from "../tasks/outbound";
import { findTaskByMessageKey, hashMessageKey, type TaskMessageEvent } from "../tasks/submit";
import { readTask, readTaskEvents } from "../tasks/task";
import { AddressBook, type PeerLookup } from "./address-book";
import { flagDiscovery } from "./flags";

const peersSchema = z.object({
  peers: z.array(peerSchema).min(1).max(MAX_PEERS),
  /** With `false`, a peer whose name already exists is rejected. */
  replace: z.boolean().default(true),
});
const namedSchema = z.object({ peer: peerField });
const listSchema = z.object({
  limit: z.coerce.number().int().min(1).max(MAX_LISTED_CALLS).default(20),
  before: idField.optional(),
});
const waitSchema = z.object({ wait: z.coerce.number().min(0).max(25).default(0) });

async function openAddressBook(call: RouteCall): Promise<{ endpoint: AgentEndpoint; book: AddressBook }> {
  const endpoint = await requireEndpoint(call);
  return { endpoint, book: new AddressBook(call, endpoint.id) };
}

function requireFound<T extends object>(found: PeerLookup<T>): T {
  if ("unknown" in found) throw new HttpError(404, `${found.unknown}`);
  return found;
}

export const listPeersRoute = async (call: RouteCall): Promise<Peer[]> =>
  (await openAddressBook(call)).book.list();

function auditPeer(call: RouteCall, endpoint: AgentEndpoint, before: Peer | undefined, edit: PeerEdit) {
  const detail = describePeerChange(before, edit);
  return call.services.log.audit(operatorAuditEntry(call, endpoint, "save a peer", { detail }));
}

export async function editPeerRoute(call: RouteCall): Promise<Peer[]> {
  const { endpoint, book } = await openAddressBook(call);
  const edit = parseInput(peerEditSchema, await readJsonRequest(call.request));
  const before = await book.get(edit.name);
  if (!before) throw new HttpError(404, `There is no peer named ${edit.name}. It may have been removed.`);
  requireFound(await book.edit(before, edit));
  await auditPeer(call, endpoint, before, edit);
  return book.list();
}

export async function savePeersRoute(call: RouteCall): Promise<Peer[]> {
  const { endpoint, book } = await openAddressBook(call);
  const { peers, replace } = parseInput(peersSchema, await readJsonRequest(call.request));
  const names = new Set([...(await book.list()), ...peers].map(({ name }) => name.toLowerCase()));
  if (names.size > MAX_PEERS)
    throw new HttpError(409, `That is over the limit of ${MAX_PEERS} peers. Remove some first.`);
  const skipped: string[] = [];
  for (const peer of peers) {
    const before = await book.get(peer.name);
    const outcome =
      before && !replace
        ? { unknown: `There is a peer named ${before.name} already.` }
        : await book.save(peer);
    if ("unknown" in outcome)
      skipped.push(peers.length > 1 ? `“${peer.name}” is left out. ${outcome.unknown}` : outcome.unknown);
    else await auditPeer(call, endpoint, before, peer);
  }
  if (skipped.length === peers.length) throw new HttpError(404, skipped.join(" "));
  if (skipped.length > 0)
    throw new HttpError(PARTIAL_SAVE_STATUS, `${skipped.join(" ")} The others were saved.`);
  return book.list();
}

export async function removePeerRoute(call: RouteCall): Promise<Peer[]> {
  const { endpoint, book } = await openAddressBook(call);
  const { peer } = parseQuery(namedSchema, call.request);
  await book.remove(peer);
  await call.services.log.audit(operatorAuditEntry(call, endpoint, "remove a peer", { detail: peer }));
  return book.list();
}

export async function discoverPeerRoute(call: RouteCall): Promise<Discovery> {
  const { endpoint, book } = await openAddressBook(call);
  const target = await book.find(parseInput(namedSchema, await readJsonRequest(call.request)).peer);
  if ("unknown" in target) return { problems: [{ text: target.unknown, blocks: true }] };
  const found = await discoverCard(target.url, {
    ...call.services.egress,
    credential: target.credential,
    signal: call.request.signal,
  });
  return endpoint.settings.inbound === "off" ? found : flagDiscovery(found);
}

async function requireCall(
  call: RouteCall,
  endpoint: AgentEndpoint,
  id: string,
): Promise<{ name: string; peer: string }> {
  const [task, row] = await Promise.all([readTask(call.db, id), readOutboundCall(call, id)]);
  if (!row || task?.endpointId !== endpoint.id)
    throw new HttpError(404, `${endpoint.name} has no such outbound task. It may have been pruned.`);
  return { name: task.peer, peer: row.peer };
}

const guardNoticeFor = (message: TaskMessageEvent): string | undefined =>
  formatGuardNotice(addToGuardReport(EMPTY_GUARD_REPORT, { ...message, seq: 0, at: 0 })) || undefined;

export async function callPeerRoute(call: RouteCall) {
  const { db, services } = call;
  const { endpoint, book } = await openAddressBook(call);
  const { continues, text, id, ...input } = parseInput(peerCallSchema, await readJsonRequest(call.request));
  const peer = continues ? (await requireCall(call, endpoint, continues)).peer : (input.peer ?? "");
  const { name, timeout } = requireFound(await book.find(peer));
  await ensureEndpointRow(db, endpoint);
  const event = createOutboundMessage([{ text }]);
  const key = id && hashMessageKey([endpoint.id, "outbound", id, continues ?? peer, text]);
  const outcome = await services.log.write(async (batch) => {
    const repeated = key && (await findTaskByMessageKey(batch, key));
    if (repeated) return { id: repeated.id };
    const result = continues
      ? await continueOutboundTask(batch, continues, event, endpoint.settings.turnsPerContext, key)
      : await startOutboundTask(batch, { endpointId: endpoint.id, name, peer }, event, key);
    if ("id" in result)
      batch.audit(operatorAuditEntry(call, endpoint, "call a peer", { task_id: result.id, detail: name }));
    return result;
  });
  if ("refused" in outcome) throw new HttpError(409, outcome.refused);
  return {
    id: outcome.id,
    timeouts: { peer: timeout, console: services.callTimeout },
    notice: guardNoticeFor(event),
  };
}

/** The agent's outbound tasks, newest first. */
export async function listCallsRoute(call: RouteCall) {
  const endpoint = await requireEndpoint(call);
  const { limit, before } = parseQuery(listSchema, call.request);
  return call.db
    .selectFrom("tasks")
    .select(["id", "peer", "state", "preview", "created_at as createdAt"])
    .where("endpoint_id", "=", endpoint.id)
    .where("caller", "=", OUTBOUND_CALLER)
    .$if(before !== undefined, (query) => query.where("id", "<", before ?? ""))
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
}

/** Returns the task once it settles, or its current state after `wait` seconds. */
export async function awaitCallRoute(call: RouteCall): Promise<CallView> {
  const { db, services, request } = call;
  const id = parseInput(idField, call.params.id);
  const { name } = await requireCall(call, await requireEndpoint(call), id);
  const settled = async () => isSettled((await readTask(db, id))?.record.state ?? "failed") || undefined;
  const ms = 1000 * parseQuery(waitSchema, request).wait;
  await services.log.signals.waitFor(`settled:${id}`, settled, { ms, everyMs: 5000, signal: request.signal });
  const events = await readTaskEvents(db, id);
  const { state, reply, artifacts, status } = buildTaskView(events);
  const message = events.findLast((event) => event.type === "message");
  const flags = events.flatMap(
    (event) => (event.seq > (message?.seq ?? 0) && "findings" in event && event.findings) || [],
  );
  return {
    id,
    peer: name,
    state,
    reply,
    artifacts,
    note: status.note,
    notice: message && guardNoticeFor(message),
    flags: flags.length > 0 ? flags : undefined,
  };
}
