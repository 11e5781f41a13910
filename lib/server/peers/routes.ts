import "server-only";
import * as z from "zod";
import { discover } from "@/lib/a2a/calling/discover";
import { isSettled } from "@/lib/a2a/model/events";
import { addToReport, guardNotice, NO_GUARD_REPORT } from "@/lib/a2a/model/guard-notice";
import { idField } from "@/lib/a2a/model/message";
import {
  type CallSummary,
  type CallView,
  callSchema,
  type Discovery,
  MAX_LISTED_CALLS,
  MOST_PEERS,
  type Peer,
  type PeerEdit,
  type Placed,
  peerEditSchema,
  peerField,
  peerSchema,
  SOME_PEERS_LEFT_OUT,
} from "@/lib/a2a/model/peers";
import { storyOf } from "@/lib/a2a/model/story";
import { type Endpoint, enrol } from "../a2a/endpoints";
import { operatorNote, requireEndpoint } from "../a2a/manage";
import { describePeerChange } from "../monitor/changes";
import { HttpError, parseInput, parseQuery, type RouteCall, readJson } from "../route";
import { type MessageEvent, messageKeyOf, taskOfMessage } from "../tasks/submit";
import { readEvents, readTask } from "../tasks/task";
import { AddressBook, type Found } from "./address-book";
import { continueCall, OUTBOUND_CALLER, outboundMessage, placeCall, readCall } from "./calls";
import { flagDiscovery } from "./flags";

const peersSchema = z.object({
  peers: z.array(peerSchema).min(1).max(MOST_PEERS),
  /** With `false`, a peer whose name already exists is rejected. */
  replace: z.boolean().default(true),
});
const namedSchema = z.object({ peer: peerField });
const listSchema = z.object({
  limit: z.coerce.number().int().min(1).max(MAX_LISTED_CALLS).default(20),
  before: idField.optional(),
});
const waitSchema = z.object({ wait: z.coerce.number().min(0).max(25).default(0) });

async function openBook(call: RouteCall): Promise<{ endpoint: Endpoint; book: AddressBook }> {
  const endpoint = await requireEndpoint(call);
  return { endpoint, book: new AddressBook(call, endpoint.id) };
}

function known<T extends object>(found: Found<T>): T {
  if ("unknown" in found) throw new HttpError(404, `${found.unknown}`);
  return found;
}

export const listPeers = async (call: RouteCall): Promise<Peer[]> => (await openBook(call)).book.list();

function auditPeer(call: RouteCall, endpoint: Endpoint, before: Peer | undefined, edit: PeerEdit) {
  const detail = describePeerChange(before, edit);
  return call.host.log.audit(operatorNote(call, endpoint, "save a peer", { detail }));
}

export async function editPeer(call: RouteCall): Promise<Peer[]> {
  const { endpoint, book } = await openBook(call);
  const edit = parseInput(peerEditSchema, await readJson(call.request));
  const before = await book.get(edit.name);
  if (!before) throw new HttpError(404, `There is no peer named ${edit.name}. It may have been removed.`);
  known(await book.edit(before, edit));
  await auditPeer(call, endpoint, before, edit);
  return book.list();
}

export async function savePeers(call: RouteCall): Promise<Peer[]> {
  const { endpoint, book } = await openBook(call);
  const { peers, replace } = parseInput(peersSchema, await readJson(call.request));
  const names = new Set([...(await book.list()), ...peers].map(({ name }) => name.toLowerCase()));
  if (names.size > MOST_PEERS)
    throw new HttpError(409, `That is over the limit of ${MOST_PEERS} peers. Remove some first.`);
  const leftOut: string[] = [];
  for (const peer of peers) {
    const before = await book.get(peer.name);
    const outcome =
      before && !replace
        ? { unknown: `There is a peer named ${before.name} already.` }
        : await book.save(peer);
    if ("unknown" in outcome)
      leftOut.push(peers.length > 1 ? `“${peer.name}” is left out. ${outcome.unknown}` : outcome.unknown);
    else await auditPeer(call, endpoint, before, peer);
  }
  if (leftOut.length === peers.length) throw new HttpError(404, leftOut.join(" "));
  if (leftOut.length > 0)
    throw new HttpError(SOME_PEERS_LEFT_OUT, `${leftOut.join(" ")} The others were saved.`);
  return book.list();
}

export async function removePeer(call: RouteCall): Promise<Peer[]> {
  const { endpoint, book } = await openBook(call);
  const { peer } = parseQuery(namedSchema, call.request);
  await book.remove(peer);
  await call.host.log.audit(operatorNote(call, endpoint, "remove a peer", { detail: peer }));
  return book.list();
}

export async function discoverPeer(call: RouteCall): Promise<Discovery> {
  const { endpoint, book } = await openBook(call);
  const target = await book.find(parseInput(namedSchema, await readJson(call.request)).peer);
  if ("unknown" in target) return { problems: [{ text: target.unknown, blocks: true }] };
  const found = await discover(target.url, {
    ...call.host.reach,
    credential: target.credential,
    signal: call.request.signal,
  });
  return endpoint.settings.inbound === "off" ? found : flagDiscovery(found);
}

async function requireCall(
  call: RouteCall,
  endpoint: Endpoint,
  id: string,
): Promise<{ name: string; peer: string }> {
  const [task, row] = await Promise.all([readTask(call.db, id), readCall(call, id)]);
  if (!row || task?.endpointId !== endpoint.id)
    throw new HttpError(404, `${endpoint.name} has no such outbound task. It may have been pruned.`);
  return { name: task.peer, peer: row.peer };
}

const noticeOf = (message: MessageEvent): string | undefined =>
  guardNotice(addToReport(NO_GUARD_REPORT, { ...message, seq: 0, at: 0 })) || undefined;

export async function callPeer(call: RouteCall): Promise<Placed> {
  const { db, host } = call;
  const { endpoint, book } = await openBook(call);
  const { continues, text, id, ...asked } = parseInput(callSchema, await readJson(call.request));
  const peer = continues ? (await requireCall(call, endpoint, continues)).peer : (asked.peer ?? "");
  const { name, timeout } = known(await book.find(peer));
  await enrol(db, endpoint);
  const event = outboundMessage([{ text }]);
  const key = id && messageKeyOf([endpoint.id, "outbound", id, continues ?? peer, text]);
  const outcome = await host.log.write(async (batch) => {
    const repeated = key && (await taskOfMessage(batch, key));
    if (repeated) return { id: repeated.id };
    const done = continues
      ? await continueCall(batch, continues, event, endpoint.settings.turnsPerContext, key)
      : await placeCall(batch, { endpointId: endpoint.id, name, peer }, event, key);
    if ("id" in done)
      batch.audit(operatorNote(call, endpoint, "call a peer", { task_id: done.id, detail: name }));
    return done;
  });
  if ("refused" in outcome) throw new HttpError(409, outcome.refused);
  return { id: outcome.id, timeouts: { peer: timeout, console: host.callTimeout }, notice: noticeOf(event) };
}

/** The agent's outbound tasks, newest first. */
export async function listCalls(call: RouteCall): Promise<CallSummary[]> {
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
export async function awaitCall(call: RouteCall): Promise<CallView> {
  const { db, host, request } = call;
  const id = parseInput(idField, call.params.id);
  const { name } = await requireCall(call, await requireEndpoint(call), id);
  const settled = async () => isSettled((await readTask(db, id))?.life.state ?? "failed") || undefined;
  const ms = 1000 * parseQuery(waitSchema, request).wait;
  await host.log.signals.until(`settled:${id}`, settled, { ms, everyMs: 5000, signal: request.signal });
  const events = await readEvents(db, id);
  const { state, reply, artifacts, status } = storyOf(events);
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
    notice: message && noticeOf(message),
    flags: flags.length > 0 ? flags : undefined,
  };
}
