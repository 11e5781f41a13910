import "server-only";
import * as z from "zod";
import { LOCAL_CALLER } from "@/lib/a2a/endpoint";
import { idField } from "@/lib/a2a/task/message";
import { hostedDemoAgents } from "@/lib/network/config";
import { nameField } from "@/lib/protocol/fields";
import { type AgentEndpoint, readEndpoint } from "../agents/endpoints";
import { HttpError, parseInput, type RouteCall } from "../http/route";
import { readTask, type StoredTask } from "../tasks/task";
import { findManagedOwner } from "./operator";
import { requireSession } from "./sessions";

/** What a session may see of one agent. `shared` marks a demo agent, which no user owns. */
export type AccessScope = {
  endpoint: AgentEndpoint;
  shared: boolean;
  addresses: string[];
  /** If set, only these callers' tasks are visible. */
  callers?: string[];
};

const canSeeCaller = ({ callers }: AccessScope, client: string): boolean => callers?.includes(client) ?? true;

/**
 * For a demo agent, a local user sees the tasks of anonymous local callers, which any local program could
 * list anyway. Tasks sent by another user's agent have their own caller id, and stay hidden.
 */
const visibleDemoCallers = ({ client }: RouteCall): string[] => (client.local ? [LOCAL_CALLER] : []);

async function findAccessScope(
  call: RouteCall,
  addresses: string[],
  name: string,
): Promise<AccessScope | undefined> {
  const { services, config } = call;
  const shared = hostedDemoAgents(config).includes(name);
  const nameOwner = await (shared ? services.lookUpOwner(name) : findManagedOwner(call, addresses, name));
  return (
    nameOwner && {
      endpoint: await readEndpoint(services, name, nameOwner),
      shared,
      addresses,
      callers: shared ? visibleDemoCallers(call) : undefined,
    }
  );
}

const agentsSchema = z.array(z.unknown()).max(300, "over the limit of 300 agents").pipe(z.array(nameField));

/** Returns a scope for each `?agent=` in the URL that the session may see, and skips the others. */
export async function requireAccessScopes(call: RouteCall): Promise<AccessScope[]> {
  const addresses = await requireSession(call);
  const names = parseInput(agentsSchema, new URL(call.request.url).searchParams.getAll("agent"));
  const scopes = await Promise.all([...new Set(names)].map((name) => findAccessScope(call, addresses, name)));
  return scopes.flatMap((scope) => scope ?? []);
}

export async function findVisibleTask(
  call: RouteCall,
  addresses: string[],
  id: string,
): Promise<{ task: StoredTask; scope: AccessScope } | undefined> {
  const task = await readTask(call.db, id);
  const row =
    task &&
    (await call.db
      .selectFrom("endpoints")
      .select("name")
      .where("id", "=", task.endpointId)
      .executeTakeFirst());
  const scope = row && (await findAccessScope(call, addresses, row.name));
  return task && scope?.endpoint.id === task.endpointId && canSeeCaller(scope, task.caller)
    ? { task, scope }
    : undefined;
}

/** Returns the task in the URL. Another user's task gives the same 404 as a missing one. */
export async function requireTask(call: RouteCall): Promise<{ task: StoredTask; scope: AccessScope }> {
  const visible = await findVisibleTask(
    call,
    await requireSession(call),
    parseInput(idField, call.params.id),
  );
  if (!visible) throw new HttpError(404, "There is no such task. It may have been pruned.");
  return visible;
}
