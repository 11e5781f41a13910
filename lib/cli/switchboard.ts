import { setTimeout as sleep } from "node:timers/promises";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import { isSettled } from "@/lib/a2a/model/events";
import type { Call, CallView, Discovery, Peer, PeerInput, Placed } from "@/lib/a2a/model/peers";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import type { ConsoleRequest } from "@/lib/network/console-request";
import { agentPath } from "@/lib/network/console-session";
import { mayPass } from "@/lib/network/errors";
import { callTimeoutSchema, readEnvironment } from "@/lib/server/settings";

const LONGEST_WAIT_SECONDS = 20;

type Waiting = { timeout?: number; signal?: AbortSignal; onNote?(note: string): void };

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

  discover(peer: string): Promise<Discovery> {
    return this.#ask("peers/discover", { json: { peer } });
  }

  /** The time-out is the call's, else the peer's, else `A2A_CALL_TIMEOUT` as it is set here, else the console's. */
  async call(call: Call, waiting: Waiting): Promise<CallView> {
    const here = callTimeoutSchema.optional().safeParse(readEnvironment().A2A_CALL_TIMEOUT);
    if (!here.success) throw new Error("A2A_CALL_TIMEOUT must be a number of seconds, up to 86400.");
    const { id, timeouts } = await this.#ask<Placed>("calls", { json: call });
    const timeout = waiting.timeout ?? timeouts.peer ?? here.data ?? timeouts.console;
    return this.follow(
      id,
      { ...waiting, timeout },
      { id, peer: call.peer ?? "", state: "working", reply: "", artifacts: [] },
    );
  }

  /** The task once it has settled, or as it is at the time-out. It outlasts a restart of the console. */
  async follow(id: string, { timeout = 0, signal, onNote }: Waiting, known?: CallView): Promise<CallView> {
    const end = Date.now() + 1000 * timeout;
    for (let view = known; ; ) {
      const wait = Math.max(0, Math.min(onNote ? 2 : LONGEST_WAIT_SECONDS, (end - Date.now()) / 1000));
      const { note } = view ?? {};
      try {
        view = await this.#ask<CallView>(`calls/${encodeURIComponent(id)}?wait=${wait}`, { signal });
      } catch (error) {
        if (!view || !mayPass(error) || signal?.aborted) throw error;
        await sleep(500);
      }
      if (isSettled(view.state) || Date.now() >= end) return view;
      if (view.note && view.note !== note) onNote?.(view.note);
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

/** All that the peer has made, as text. */
export const resultText = ({ reply, artifacts }: CallView): string =>
  [reply, ...artifacts.map(({ parts }) => partsAsText(parts))].filter(Boolean).join("\n\n");
