import { discoverCard } from "@/lib/a2a/outbound/discover";
import { withDepth } from "@/lib/a2a/task/depth";
import { isSettled } from "@/lib/a2a/task/events";
import { addToGuardReport, EMPTY_GUARD_REPORT, formatGuardNotice } from "@/lib/a2a/task/guard-report";
import { buildTaskView } from "@/lib/a2a/task/view";
import { MAX_PEERS, PARTIAL_SAVE_STATUS, type Peer, type PeerEdit, peersApi } from "@/lib/api/peers";
import { describePeerChange } from "../agents/describe-changes";
import { type AgentEndpoint, ensureEndpointRow } from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";
import { AddressBook, type PeerLookup } from "../peers/address-book";
import { flagInjectionsInDiscovery } from "../peers/flag-injections";
import {
  continueOutboundTask,
  createOutboundMessage,
  OUTBOUND_CALLER,
  readOutboundCall,
  startOutboundTask,
} from "../tasks/outbound";
import { findTaskByMessageKey, hashMessageKey } from "../tasks/submit";
import { readTask, readTaskEvents, type TaskMessageEvent } from "../tasks/task";
import { handle } from "./handler";

function requireFound<T extends object>(found: PeerLookup<T>): T {
  if ("unknown" in found) throw new HttpError(404, `${found.unknown}`);
  return found;
}

export const listPeersRoute = handle(peersApi.list, requireEndpoint, (call, { id }) =>
  new AddressBook(call, id).list(),
);

function auditPeer(call: RouteContext, endpoint: AgentEndpoint, before: Peer | undefined, edit: PeerEdit) {
  const detail = describePeerChange(before, edit);
  return call.taskLog.audit(operatorAuditEntry(call, endpoint, "save a peer", { detail }));
}

export const editPeerRoute = handle(peersApi.edit, requireEndpoint, async (call, endpoint) => {
  const book = new AddressBook(call, endpoint.id);
  const edit = call.body;
  const before = await book.get(edit.name);
  if (!before) throw new HttpError(404, `There is no peer named ${edit.name}. It may have been removed.`);
  requireFound(await book.edit(before, edit));
  await auditPeer(call, endpoint, before, edit);
  return book.list();
});

export const savePeersRoute = handle(peersApi.save, requireEndpoint, async (call, endpoint) => {
  const book = new AddressBook(call, endpoint.id);
  const { peers, replace } = call.body;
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
});

export const removePeerRoute = handle(peersApi.remove, requireEndpoint, async (call, endpoint) => {
  const book = new AddressBook(call, endpoint.id);
  const { peer } = call.query;
  await book.remove(peer);
  await call.taskLog.audit(operatorAuditEntry(call, endpoint, "remove a peer", { detail: peer }));
  return book.list();
});

export const discoverPeerRoute = handle(peersApi.discover, requireEndpoint, async (call, endpoint) => {
  const book = new AddressBook(call, endpoint.id);
  const target = await book.find(call.body.peer);
  if ("unknown" in target) return { problems: [{ text: target.unknown, blocks: true }] };
  const { url, credential } = target;
  const found = await discoverCard(url, { ...call.egress, credential, signal: call.request.signal });
  return endpoint.settings.inbound === "off" ? found : flagInjectionsInDiscovery(found);
});

async function requireCall(
  call: RouteContext,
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

export const callPeerRoute = handle(peersApi.call, requireEndpoint, async (call, endpoint) => {
  const { db, taskLog, settings } = call;
  const book = new AddressBook(call, endpoint.id);
  const { continues, text, id, depth, files = [], ...input } = call.body;
  const peer = continues ? (await requireCall(call, endpoint, continues)).peer : (input.peer ?? "");
  const { name, timeout } = requireFound(await book.find(peer));
  await ensureEndpointRow(db, endpoint);
  const event = createOutboundMessage([withDepth({ text }, depth), ...files]);
  const key = id && hashMessageKey([endpoint.id, "outbound", id, continues ?? peer, text]);
  const outcome = await taskLog.write(async (batch) => {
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
  const timeouts = { peer: timeout, console: settings.A2A_CALL_TIMEOUT };
  return { id: outcome.id, timeouts, notice: guardNoticeFor(event) };
});

export const listPeerCallsRoute = handle(peersApi.listCalls, requireEndpoint, async (call, endpoint) => {
  const { limit, before } = call.query;
  // Every outbound task has the same `caller`. Naming it lets the query use an index.
  return call.db
    .selectFrom("tasks")
    .select(["id", "peer", "state", "preview", "created_at as createdAt"])
    .where("endpoint_id", "=", endpoint.id)
    .where("direction", "=", "outbound")
    .where("caller", "=", OUTBOUND_CALLER)
    .$if(before !== undefined, (query) => query.where("id", "<", before ?? ""))
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
});

export const awaitPeerCallRoute = handle(peersApi.awaitCall, requireEndpoint, async (call, endpoint) => {
  const { db, taskLog, request } = call;
  const { id } = call.params;
  const { name } = await requireCall(call, endpoint, id);
  const settled = async () => isSettled((await readTask(db, id))?.record.state ?? "failed") || undefined;
  const ms = 1000 * call.query.wait;
  await taskLog.signals.waitFor(`settled:${id}`, settled, { ms, everyMs: 5000, signal: request.signal });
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
});
