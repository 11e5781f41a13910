import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { DEFAULT_ENDPOINT_SETTINGS, type EndpointSettings } from "@/lib/a2a/endpoint";
import type { InheritedAddressCheck } from "../chain/inherited-address";
import type { NameOwner } from "../chain/name-owners";
import { batchedRead } from "../db/batched-read";
import type { Database } from "../db/database";
import { ignoreWriteFailure } from "../db/outages";
import { preparedListQuery } from "../db/prepared";
import type { Tables } from "../db/tables";

export type AgentEndpoint = {
  id: string;
  name: string;
  /** The name's `addr` record, or for a team its lead's. */
  address?: string;
  team?: NameOwner["team"];
  settings: EndpointSettings;
  /** The owner or a runner has set the endpoint up. */
  stored: boolean;
  runnerSeenAt: number;
  paused: boolean;
  alertChannel?: string;
  offlineAt?: number;
  inputModes?: string[];
};

export type EndpointStore = { db: Database; isInherited: InheritedAddressCheck; defaultAgent?: string };

/** An idle runner sends a heartbeat every 30 seconds. */
export const RUNNER_ONLINE_MS = 45_000;
const SEEN_WRITE_INTERVAL_MS = 5000;
/** The `settings` value of an agent that has only made outbound calls. */
const UNSET_SETTINGS = "{}";

const parseEndpointSettings = ({ settings }: { settings: string }): EndpointSettings => ({
  ...DEFAULT_ENDPOINT_SETTINGS,
  ...JSON.parse(settings),
});

const ids = new LRUCache<string, string>({
  max: 10_000,
  memoMethod: (key) => createHash("sha256").update(key).digest("base64url").slice(0, 16),
});
const hashId = (...parts: string[]): string => ids.memo(parts.join(" "));

const readRow = batchedRead(
  preparedListQuery((db, ids: string[]) => db.selectFrom("endpoints").selectAll().where("id", "in", ids)),
  (row) => row.id,
);

/**
 * An endpoint is keyed by name and owner, so a transferred name leaves its tasks and tokens behind. Until the
 * new owner replaces `addr`, the old owner's key still manages the name. Anything that key sets up goes to an
 * interim endpoint that is also keyed by the address, and so ends when `addr` changes. A team's endpoint
 * is keyed by its lead too, so a new lead does not get the last one's tasks and callers.
 */
async function findRow(
  { db, isInherited }: EndpointStore,
  name: string,
  nameOwner: NameOwner,
  toSetUp: boolean,
): Promise<{ id: string; row?: Tables["endpoints"] }> {
  const { owner = "", address, team } = nameOwner;
  const key = team ? [name, owner, team.lead, team.leadOwner ?? ""] : [name, owner];
  const [id, interimId] = [hashId(...key), hashId(...key, address ?? "")];
  const [[row], [interim]] = await Promise.all([readRow(db, id), readRow(db, interimId)]);
  if (interim) return { id: interimId, row: interim };
  if (!address || (row ? row.address === address : !toSetUp)) return { id, row };
  // A row without an address predates that column, and stays with whoever controls the name now.
  const holder = { owner: team ? team.leadOwner : nameOwner.owner, address };
  if (row?.address !== null && (await isInherited(team?.lead ?? name, holder))) return { id: interimId };
  const update = db.updateTable("endpoints").set({ address }).where("id", "=", id);
  if (row) await update.execute().catch(ignoreWriteFailure);
  return { id, row };
}

/** With `toSetUp`, an endpoint that is not stored yet gets the id under which it should be saved. */
export async function readEndpoint(
  store: EndpointStore,
  name: string,
  nameOwner: NameOwner,
  { toSetUp = false } = {},
): Promise<AgentEndpoint> {
  const { db, defaultAgent } = store;
  const { id, row } = await findRow(store, name, nameOwner, toSetUp || name === defaultAgent);
  const { address, team } = nameOwner;
  const endpoint = {
    stored: false,
    settings: DEFAULT_ENDPOINT_SETTINGS,
    runnerSeenAt: 0,
    id,
    name,
    address,
    team,
    paused: row?.paused === 1,
    alertChannel: row?.alert_channel ?? undefined,
    offlineAt: row?.offline_at ?? undefined,
    inputModes: JSON.parse(row?.input_modes ?? "null") ?? undefined,
  };
  if (row && row.settings !== UNSET_SETTINGS) {
    const settings = parseEndpointSettings(row);
    return { ...endpoint, stored: true, settings, runnerSeenAt: row.runner_seen_at };
  }
  if (name !== defaultAgent || !address) return endpoint;
  // Naming an agent in `A2A_AGENT` enables its endpoint. If the disk is full, a later read stores that.
  const saved = await saveEndpoint(db, endpoint, { enabled: true }).catch(ignoreWriteFailure);
  return saved ?? { ...endpoint, stored: true, settings: { ...endpoint.settings, enabled: true } };
}

/**
 * Applies changes to the stored settings, which may be newer than `endpoint`. It writes by compare-and-swap,
 * so `changes` may run more than once. `before` is the settings that the changes were applied to.
 */
export async function saveEndpoint(
  db: Database,
  endpoint: AgentEndpoint,
  changes: Partial<EndpointSettings> | ((current: EndpointSettings) => Partial<EndpointSettings>),
): Promise<AgentEndpoint & { before: EndpointSettings }> {
  await ensureEndpointRow(db, endpoint);
  const stored = db.selectFrom("endpoints").select("settings").where("id", "=", endpoint.id);
  for (;;) {
    const row = await stored.executeTakeFirstOrThrow();
    const before = parseEndpointSettings(row);
    const settings = { ...before, ...(typeof changes === "function" ? changes(before) : changes) };
    const { numUpdatedRows } = await db
      .updateTable("endpoints")
      .set({ settings: JSON.stringify(settings) })
      .where("id", "=", endpoint.id)
      .where("settings", "=", row.settings)
      .executeTakeFirst();
    if (numUpdatedRows > 0n) return { ...endpoint, settings, before, stored: true };
  }
}

/** The row links the agent's outbound tasks to its name. It does not enable the endpoint. */
export async function ensureEndpointRow(db: Database, { id, name, address }: AgentEndpoint): Promise<void> {
  await db
    .insertInto("endpoints")
    .values({ id, name, address, settings: UNSET_SETTINGS, runner_seen_at: 0, paused: 0, was_online: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** A task that has waited through a pause gets its whole deadline again. */
export async function setPaused(db: Database, endpoint: AgentEndpoint, paused: boolean): Promise<void> {
  await ensureEndpointRow(db, endpoint);
  await db
    .updateTable("endpoints")
    .set({ paused: Number(paused) })
    .where("id", "=", endpoint.id)
    .execute();
  await db
    .updateTable("tasks")
    .set({ alive_at: Date.now() })
    .where("endpoint_id", "=", endpoint.id)
    .where("state", "=", "queued")
    .where("alive_at", "is not", null)
    .execute();
}

export async function setInputModes(
  db: Database,
  endpoint: AgentEndpoint,
  modes: string[] | undefined,
): Promise<void> {
  if (`${modes}` === `${endpoint.inputModes}`) return;
  await db
    .updateTable("endpoints")
    .set({ input_modes: modes ? JSON.stringify(modes) : null })
    .where("id", "=", endpoint.id)
    .execute();
}

export const selectPausedEndpoints = (db: Database) =>
  db.selectFrom("endpoints").select("id").where("paused", "=", 1);

export const isRunnerOnline = ({ runnerSeenAt }: Pick<AgentEndpoint, "runnerSeenAt">): boolean =>
  Date.now() - runnerSeenAt < RUNNER_ONLINE_MS;

/** Pass 0 as `at` to record that the runner has disconnected. */
export async function setRunnerSeen(
  db: Database,
  { id, runnerSeenAt }: AgentEndpoint,
  at = Date.now(),
): Promise<void> {
  if (Math.abs(at - runnerSeenAt) < SEEN_WRITE_INTERVAL_MS) return;
  await db.updateTable("endpoints").set({ runner_seen_at: at }).where("id", "=", id).execute();
}

/** Shows the runner as offline at once. Its queued tasks keep their time, since it may only be reconnecting. */
export const setRunnerGone = (db: Database, endpoint: AgentEndpoint): Promise<void> =>
  setRunnerSeen(db, { ...endpoint, runnerSeenAt: 0 }, Date.now() - RUNNER_ONLINE_MS);
