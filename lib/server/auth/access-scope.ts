import { LOCAL_CALLER } from "@/lib/a2a/endpoint";
import { hostedDemoAgents } from "@/lib/network/config";
import { type AgentEndpoint, readEndpoint } from "../agents/endpoints";
import { HttpError } from "../http/responses";
import { readTask, type StoredTask } from "../tasks/task";
import { findManagedOwner } from "./authorize";
import type { OperatorContext } from "./operator";
import { requireSession } from "./sessions";

/** What a session may see of one agent. `shared` marks a demo agent, which no user owns. */
export type AccessScope = {
  endpoint: AgentEndpoint;
  shared: boolean;
  addresses: string[];
  /** If set, only these callers' tasks are visible. */
  callers?: string[];
};

export type VisibleTask = { task: StoredTask; scope: AccessScope };

/**
 * For a demo agent, a local user sees the tasks of anonymous local callers, which any local program could
 * list anyway. Tasks sent by another user's agent have their own caller id, and stay hidden.
 */
const visibleDemoCallers = ({ client }: OperatorContext): string[] => (client.local ? [LOCAL_CALLER] : []);

async function findAccessScope(
  call: OperatorContext,
  addresses: string[],
  name: string,
): Promise<AccessScope | undefined> {
  const shared = hostedDemoAgents(call.config).includes(name);
  const nameOwner = await (shared ? call.lookUpOwner(name) : findManagedOwner(call, addresses, name));
  if (!nameOwner) return undefined;
  const callers = shared ? visibleDemoCallers(call) : undefined;
  return { endpoint: await readEndpoint(call, name, nameOwner), shared, addresses, callers };
}

/** Returns a scope for each `?agent=` in the URL that the session may see, and skips the others. */
export async function findAccessScopes(
  call: OperatorContext & { query: { agent: string[] } },
  addresses: string[],
): Promise<AccessScope[]> {
  const names = [...new Set(call.query.agent)];
  const scopes = await Promise.all(names.map((name) => findAccessScope(call, addresses, name)));
  return scopes.flatMap((scope) => scope ?? []);
}

/** Like `findAccessScopes`, without the demo agents. */
export async function findOwnEndpoints(
  call: OperatorContext & { query: { agent: string[] } },
  addresses: string[],
): Promise<AgentEndpoint[]> {
  return (await findAccessScopes(call, addresses)).flatMap(({ shared, endpoint }) =>
    shared ? [] : endpoint,
  );
}

export async function findVisibleTask(
  call: OperatorContext,
  addresses: string[],
  id: string,
): Promise<VisibleTask | undefined> {
  const task = await readTask(call.db, id);
  if (!task) return undefined;
  const query = call.db.selectFrom("endpoints").select("name").where("id", "=", task.endpointId);
  const row = await query.executeTakeFirst();
  const scope = row && (await findAccessScope(call, addresses, row.name));
  if (scope?.endpoint.id !== task.endpointId) return undefined;
  return !scope.callers || scope.callers.includes(task.caller) ? { task, scope } : undefined;
}

/** Returns the task in the URL. Another user's task gives the same 404 as a missing one. */
export async function requireTask(call: OperatorContext & { params: { id: string } }): Promise<VisibleTask> {
  const visible = await findVisibleTask(call, await requireSession(call), call.params.id);
  if (!visible) throw new HttpError(404, "There is no such task. It may have been pruned.");
  return visible;
}
