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

/** How long after the time-out the console's answer is still waited for. */
const GRACE_MS = 3000;

export type Waiting = {
  /** In seconds. */
  timeout?: number;
  /** The latest end of the wait, whatever the time-out, in milliseconds since 1970. */
  deadline?: number;
  signal?: AbortSignal;
  /** Gets the task at the start of the wait, and every two seconds while it works. */
  onWorking?(view: CallView): void;
};

/** An agent's peers and outbound tasks. The console keeps and follows them, and the command and MCP ask it. */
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

  /** Whether the agent's inbound guard is on. If the console cannot say, it counts as on. */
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

  /** The time-out is the call's, else the peer's, else `A2A_CALL_TIMEOUT` as it is set here, else the console's. */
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

  /** The task once it has settled, or as it is at the time-out. It outlasts a restart of the console. */
  async follow(
    id: string,
    { timeout = 0, deadline = Infinity, signal, onWorking }: Waiting,
    known?: CallView,
  ): Promise<CallView> {
    const end = Math.min(deadline, Date.now() + 1000 * timeout);
    for (let view = known; ; ) {
      if (view) onWorking?.(view);
      const wait = Math.max(0, Math.min(onWorking ? 2 : LONGEST_WAIT_SECONDS, (end - Date.now()) / 1000));
      // A console that hangs must not keep the task's id from a caller with a deadline.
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

/** All that the peer has made, as text. */
export const resultText = ({ reply, artifacts }: CallView): string =>
  [reply, ...artifacts.map(({ parts }) => partsAsText(parts))].filter(Boolean).join("\n\n");
