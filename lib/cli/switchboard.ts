import { setTimeout as sleep } from "node:timers/promises";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import type { EndpointView } from "@/lib/a2a/model/endpoint";
import { isSettled } from "@/lib/a2a/model/events";
import type { Call, CallSummary, CallView, Discovery, Peer, PeerInput, Placed } from "@/lib/a2a/model/peers";
import { flagNotice } from "@/lib/a2a/model/peers";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import type { ConsoleRequest } from "@/lib/network/console-request";
import { agentPath } from "@/lib/network/console-session";
import { mayPass } from "@/lib/network/errors";
import { callTimeoutSchema, readEnvironment } from "@/lib/server/settings";

const LONGEST_WAIT_SECONDS = 20;

/** How long past the time-out to keep waiting for the console's response. */
const GRACE_MS = 3000;

export type Waiting = {
  /** In seconds. */
  timeout?: number;
  /** A hard end to the wait, whatever the time-out, as a Unix time in milliseconds. */
  deadline?: number;
  signal?: AbortSignal;
  /** Called at the start of the wait, then every two seconds while the task is working. */
  onWorking?(view: CallView): void;
};

/** The CLI's and MCP's client for an agent's peers and outbound tasks, which the console stores and runs. */
export class Switchboard {
  constructor(readonly mailroom: Mailroom) {}

  list(): Promise<Peer[]> {
    return this.#ask("peers");
  }

  save(peers: PeerInput[]): Promise<Peer[]> {
    return this.#ask("peers", { json: { peers } });
  }

  remove(peer: string): Promise<Peer[]> {
    return this.#ask(`peers?${new URLSearchParams({ peer })}`, { method: "DELETE" });
  }

  /** Whether the agent's inbound guard is on. Fails closed: true if the console does not answer. */
  async isGuardOn(): Promise<boolean> {
    const view = await this.#ask<EndpointView>("endpoint").catch(() => undefined);
    return view?.settings.inbound !== "off";
  }

  discover(peer: string): Promise<Discovery> {
    return this.#ask("peers/discover", { json: { peer } });
  }

  calls({ limit, before }: { limit?: number; before?: string }): Promise<CallSummary[]> {
    const query = new URLSearchParams({ ...(limit && { limit: `${limit}` }), ...(before && { before }) });
    return this.#ask(`calls?${query}`);
  }

  /** Time-out precedence: the call's, the peer's, this process's `A2A_CALL_TIMEOUT`, then the console's. */
  async call(call: Call, waiting: Waiting): Promise<CallView> {
    const here = callTimeoutSchema.optional().safeParse(readEnvironment().A2A_CALL_TIMEOUT);
    if (!here.success) throw new Error("A2A_CALL_TIMEOUT must be a number of seconds, up to 86400.");
    const { id, timeouts, notice } = await this.#ask<Placed>("calls", { json: call });
    const timeout = waiting.timeout ?? timeouts.peer ?? here.data ?? timeouts.console;
    return this.follow(
      id,
      { ...waiting, timeout },
      { id, peer: call.peer ?? "", state: "working", reply: "", artifacts: [], notice },
    );
  }

  /** Long-polls until the task settles or time runs out, and returns it. Survives a console restart. */
  async follow(
    id: string,
    { timeout = 0, deadline = Infinity, signal, onWorking }: Waiting,
    known?: CallView,
  ): Promise<CallView> {
    const end = Math.min(deadline, Date.now() + 1000 * timeout);
    for (let view = known; ; ) {
      if (view) onWorking?.(view);
      const wait = Math.max(0, Math.min(onWorking ? 2 : LONGEST_WAIT_SECONDS, (end - Date.now()) / 1000));
      // Abort a hung request, so that a caller with a deadline still gets the task's id.
      const late =
        view && deadline < Infinity ? [AbortSignal.timeout(Math.ceil(1000 * wait) + GRACE_MS)] : [];
      const stop = AbortSignal.any([...late, ...(signal ? [signal] : [])]);
      try {
        view = await this.#ask<CallView>(`calls/${encodeURIComponent(id)}?wait=${wait}`, { signal: stop });
      } catch (error) {
        if (!view || !(mayPass(error) || stop.aborted) || signal?.aborted) throw error;
        await sleep(500);
      }
      if (isSettled(view.state) || Date.now() >= end) return view;
    }
  }

  async cancel(id: string): Promise<void> {
    const { link, agent } = this.mailroom;
    await this.follow(id, {});
    await link.session.request(agent.signer, `/api/tasks/${encodeURIComponent(id)}`, {
      json: { action: "cancel" },
    });
  }

  async #ask<T>(route: string, request?: ConsoleRequest): Promise<T> {
    const { link, agent } = this.mailroom;
    return (await link.session.request(agent.signer, agentPath(agent.identity.name, route), request)).json();
  }
}

/** What the guards did to a task, and what they flagged in its answer. */
export const guardNotes = ({ notice, flags }: CallView): string[] => [
  ...(notice ? [notice] : []),
  ...(flags ? [`[${flagNotice(flags)}]`] : []),
];

/** The peer's reply and artifacts, as text. */
export const resultText = ({ reply, artifacts }: CallView): string =>
  [reply, ...artifacts.map(({ parts }) => partsAsText(parts))].filter(Boolean).join("\n\n");
