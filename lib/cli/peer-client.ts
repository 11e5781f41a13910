import { setTimeout as sleep } from "node:timers/promises";
import type { EndpointView } from "@/lib/a2a/endpoint";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import { isSettled } from "@/lib/a2a/task/events";
import type { ConsoleRequest } from "@/lib/api/console-request";
import { agentApiPath } from "@/lib/api/console-session";
import type {
  CallSummary,
  CallView,
  Discovery,
  Peer,
  PeerCall,
  PeerInput,
  PlacedCall,
} from "@/lib/api/peers";
import { formatFlagNotice } from "@/lib/api/peers";
import { isRetryable } from "@/lib/network/errors";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { callTimeoutSchema, readEnvironment } from "@/lib/server/config/settings";

const MAX_POLL_SECONDS = 20;

/** How long past the time-out to keep waiting for the console's response. */
const GRACE_MS = 3000;

export type TaskWaitOptions = {
  /** In seconds. */
  timeout?: number;
  /** A hard end to the wait, whatever the time-out, as a Unix time in milliseconds. */
  deadline?: number;
  signal?: AbortSignal;
  /** Called at the start of the wait, then every two seconds while the task is working. */
  onWorking?(view: CallView): void;
};

/** The CLI's and MCP's client for an agent's peers and outbound tasks, which the console stores and runs. */
export class PeerClient {
  constructor(readonly client: AgentClient) {}

  list(): Promise<Peer[]> {
    return this.#request("peers");
  }

  save(peers: PeerInput[]): Promise<Peer[]> {
    return this.#request("peers", { json: { peers } });
  }

  remove(peer: string): Promise<Peer[]> {
    return this.#request(`peers?${new URLSearchParams({ peer })}`, { method: "DELETE" });
  }

  /** Whether the agent's inbound guard is on. Fails closed: true if the console does not answer. */
  async isGuardOn(): Promise<boolean> {
    const view = await this.#request<EndpointView>("endpoint").catch(() => undefined);
    return view?.settings.inbound !== "off";
  }

  discover(peer: string): Promise<Discovery> {
    return this.#request("peers/discover", { json: { peer } });
  }

  listTasks({ limit, before }: { limit?: number; before?: string }): Promise<CallSummary[]> {
    const query = new URLSearchParams({ ...(limit && { limit: `${limit}` }), ...(before && { before }) });
    return this.#request(`calls?${query}`);
  }

  /** Time-out precedence: the call's, the peer's, this process's `A2A_CALL_TIMEOUT`, then the console's. */
  async call(call: PeerCall, waitOptions: TaskWaitOptions): Promise<CallView> {
    const localTimeout = callTimeoutSchema.optional().safeParse(readEnvironment().A2A_CALL_TIMEOUT);
    if (!localTimeout.success) throw new Error("A2A_CALL_TIMEOUT must be a number of seconds, up to 86400.");
    const { id, timeouts, notice } = await this.#request<PlacedCall>("calls", { json: call });
    const timeout = waitOptions.timeout ?? timeouts.peer ?? localTimeout.data ?? timeouts.console;
    return this.waitForTask(
      id,
      { ...waitOptions, timeout },
      { id, peer: call.peer ?? "", state: "working", reply: "", artifacts: [], notice },
    );
  }

  /** Long-polls until the task settles or time runs out, and returns it. Survives a console restart. */
  async waitForTask(
    id: string,
    { timeout = 0, deadline = Infinity, signal, onWorking }: TaskWaitOptions,
    known?: CallView,
  ): Promise<CallView> {
    const end = Math.min(deadline, Date.now() + 1000 * timeout);
    for (let view = known; ; ) {
      if (view) onWorking?.(view);
      const wait = Math.max(0, Math.min(onWorking ? 2 : MAX_POLL_SECONDS, (end - Date.now()) / 1000));
      // Abort a hung request, so that a caller with a deadline still gets the task's id.
      const timeoutSignals =
        view && deadline < Infinity ? [AbortSignal.timeout(Math.ceil(1000 * wait) + GRACE_MS)] : [];
      const stop = AbortSignal.any([...timeoutSignals, ...(signal ? [signal] : [])]);
      try {
        view = await this.#request<CallView>(`calls/${encodeURIComponent(id)}?wait=${wait}`, {
          signal: stop,
        });
      } catch (error) {
        if (!view || !(isRetryable(error) || stop.aborted) || signal?.aborted) throw error;
        await sleep(500);
      }
      if (isSettled(view.state) || Date.now() >= end) return view;
    }
  }

  async cancel(id: string): Promise<void> {
    const { connection, agent } = this.client;
    await this.waitForTask(id, {});
    await connection.session.request(agent.signer, `/api/tasks/${encodeURIComponent(id)}`, {
      json: { action: "cancel" },
    });
  }

  async #request<T>(route: string, request?: ConsoleRequest): Promise<T> {
    const { connection, agent } = this.client;
    return (
      await connection.session.request(agent.signer, agentApiPath(agent.identity.name, route), request)
    ).json();
  }
}

/** What the guards did to a task, and what they flagged in its answer. */
export const formatGuardNotes = ({ notice, flags }: CallView): string[] => [
  ...(notice ? [notice] : []),
  ...(flags ? [`[${formatFlagNotice(flags)}]`] : []),
];

/** The peer's reply and artifacts, as text. */
export const formatTaskResult = ({ reply, artifacts }: CallView): string =>
  [reply, ...artifacts.map(({ parts }) => partsAsText(parts))].filter(Boolean).join("\n\n");
