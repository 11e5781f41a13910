import { createHash } from "node:crypto";
import { DEFAULT_ENDPOINT_SETTINGS, type EndpointSettings } from "@/lib/a2a/model/endpoint";
import type { Database } from "../database";
import type { Holder } from "../holders";
import type { Host } from "./host";

export type Endpoint = {
  id: string;
  name: string;
  settings: EndpointSettings;
  /** Its owner, or a runner, has set it up. */
  stored: boolean;
  runnerSeenAt: number;
};

/** A runner that is waiting for work comes back well within this. */
const ONLINE_MS = 35_000;
const SEEN_EVERY_MS = 5000;
/** The settings in the row of an agent that has only called others. */
const UNSET = "{}";

/** The owner is part of it, so a name that changes hands leaves its tasks and tokens behind. */
export const endpointIdOf = (name: string, { owner = "" }: Holder): string =>
  createHash("sha256").update(`${name} ${owner}`).digest("base64url").slice(0, 16);

export async function readEndpoint(
  { log, defaultAgent }: Host,
  name: string,
  holder: Holder,
): Promise<Endpoint> {
  const id = endpointIdOf(name, holder);
  const row = await log.db.selectFrom("endpoints").selectAll().where("id", "=", id).executeTakeFirst();
  if (row && row.settings !== UNSET)
    return {
      id,
      name,
      stored: true,
      settings: { ...DEFAULT_ENDPOINT_SETTINGS, ...JSON.parse(row.settings) },
      runnerSeenAt: row.runner_seen_at,
    };
  const endpoint = { id, name, stored: false, settings: DEFAULT_ENDPOINT_SETTINGS, runnerSeenAt: 0 };
  // Naming an agent in A2A_AGENT is a way to turn its endpoint on.
  return name === defaultAgent && holder.address
    ? saveEndpoint(log.db, endpoint, { enabled: true })
    : endpoint;
}

export async function saveEndpoint(
  db: Database,
  endpoint: Endpoint,
  changes: Partial<EndpointSettings>,
): Promise<Endpoint> {
  const { id, name } = endpoint;
  const next = { ...endpoint.settings, ...changes };
  const settings = JSON.stringify(next);
  await db
    .insertInto("endpoints")
    .values({ id, name, settings, runner_seen_at: 0 })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ settings }))
    .execute();
  return { ...endpoint, settings: next, stored: true };
}

/** Gives the agent a row, by which its outbound tasks are traced to its name. It sets nothing up. */
export async function enrol(db: Database, { id, name }: Endpoint): Promise<void> {
  await db
    .insertInto("endpoints")
    .values({ id, name, settings: UNSET, runner_seen_at: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export const isRunnerOnline = ({ runnerSeenAt }: Pick<Endpoint, "runnerSeenAt">): boolean =>
  Date.now() - runnerSeenAt < ONLINE_MS;

/** With 0, the runner is known to have left. */
export async function setRunnerSeen(
  db: Database,
  { id, runnerSeenAt }: Endpoint,
  at = Date.now(),
): Promise<void> {
  if (Math.abs(at - runnerSeenAt) < SEEN_EVERY_MS) return;
  await db.updateTable("endpoints").set({ runner_seen_at: at }).where("id", "=", id).execute();
}
