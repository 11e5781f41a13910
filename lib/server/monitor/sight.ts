import "server-only";
import * as z from "zod";
import { LOCAL_CALLER } from "@/lib/a2a/model/endpoint";
import { idField } from "@/lib/a2a/model/message";
import { hostedDemoAgents } from "@/lib/network/descriptor";
import { nameField } from "@/lib/protocol/fields";
import { type Endpoint, readEndpoint } from "../a2a/endpoints";
import { managedHolder } from "../a2a/manage";
import { HttpError, parseInput, type RouteCall } from "../route";
import { requireSession } from "../sessions";
import { readTask, type Task } from "../tasks/task";

/** What a session may see of one agent. `shared` marks a demo agent, which no user owns. */
export type Sight = {
  endpoint: Endpoint;
  shared: boolean;
  addresses: string[];
  /** If set, only these callers' tasks are visible. */
  callers?: string[];
};

const sees = ({ callers }: Sight, caller: string): boolean => callers?.includes(caller) ?? true;

/**
 * For a demo agent, a local user sees the tasks of anonymous local callers, which any local program could
 * list anyway. Tasks sent by another user's agent have their own caller id, and stay hidden.
 */
const demoCallers = ({ caller }: RouteCall): string[] => (caller.local ? [LOCAL_CALLER] : []);

async function sightOf(call: RouteCall, addresses: string[], name: string): Promise<Sight | undefined> {
  const { host, facts } = call;
  const shared = hostedDemoAgents(facts).includes(name);
  const holder = await (shared ? host.holderOf(name) : managedHolder(call, addresses, name));
  return (
    holder && {
      endpoint: await readEndpoint(host, name, holder),
      shared,
      addresses,
      callers: shared ? demoCallers(call) : undefined,
    }
  );
}

const agentsSchema = z.array(z.unknown()).max(300, "over the limit of 300 agents").pipe(z.array(nameField));

/** Returns a scope for each `?agent=` in the URL that the session may see, and skips the others. */
export async function requireSights(call: RouteCall): Promise<Sight[]> {
  const addresses = await requireSession(call);
  const names = parseInput(agentsSchema, new URL(call.request.url).searchParams.getAll("agent"));
  const sights = await Promise.all([...new Set(names)].map((name) => sightOf(call, addresses, name)));
  return sights.flatMap((sight) => sight ?? []);
}

export async function findSeenTask(
  call: RouteCall,
  addresses: string[],
  id: string,
): Promise<{ task: Task; sight: Sight } | undefined> {
  const task = await readTask(call.db, id);
  const row =
    task &&
    (await call.db
      .selectFrom("endpoints")
      .select("name")
      .where("id", "=", task.endpointId)
      .executeTakeFirst());
  const sight = row && (await sightOf(call, addresses, row.name));
  return task && sight?.endpoint.id === task.endpointId && sees(sight, task.caller)
    ? { task, sight }
    : undefined;
}

/** Returns the task in the URL. Another user's task gives the same 404 as a missing one. */
export async function requireTask(call: RouteCall): Promise<{ task: Task; sight: Sight }> {
  const seen = await findSeenTask(call, await requireSession(call), parseInput(idField, call.params.id));
  if (!seen) throw new HttpError(404, "There is no such task. It may have been pruned.");
  return seen;
}
