import { isSettled } from "@/lib/a2a/task/events";
import { partsAsText } from "@/lib/a2a/task/prompt";
import type { ApiClient } from "@/lib/api/client";
import { sessionClient } from "@/lib/api/console-session";
import { endpointApi } from "@/lib/api/endpoint";
import { tasksApi } from "@/lib/api/monitor";
import type { Discovery, Peer } from "@/lib/api/peers";
import {
  formatFlagNotice,
  type PeerCall,
  type PeerCallView,
  type PeerInput,
  peersApi,
} from "@/lib/api/peers";
import type { FileSource } from "@/lib/client/files/file-source";
import { filesInParts, toFileParts } from "@/lib/client/files/task-files";
import { isRetryable } from "@/lib/network/errors";
import { backoffDelay, sleep } from "@/lib/network/retry";
import type { AgentClient } from "@/lib/sdk/agent-client";

const MAX_POLL_SECONDS = 20;
const POLL_BACKOFF = { firstMs: 125, maxMs: 500 };

/** How long past the time-out to keep waiting for the console's response. */
const GRACE_MS = 3000;

export type TaskWaitOptions = {
  /** In seconds. */
  timeout?: number;
  /** A hard end to the wait, whatever the time-out, as a Unix time in milliseconds. */
  deadline?: number;
  signal?: AbortSignal;
  /** Called at the start of the wait, then every two seconds while the task is working. */
  onWorking?(view: PeerCallView): void;
};

/** A client for an agent's peers and outbound tasks, which the console stores and runs. */
export class PeerClient {
  readonly #api: ApiClient;
  readonly #name: string;

  /** `readDefaultTimeout` gives this process's own time-out for calls, in seconds. */
  constructor(
    client: AgentClient,
    readonly readDefaultTimeout?: () => number | undefined,
  ) {
    this.#api = sessionClient(client.connection.session, client.agent.signer);
    this.#name = client.agent.identity.name;
  }

  list(): Promise<Peer[]> {
    return this.#api(peersApi.list, { name: this.#name });
  }

  save(peers: PeerInput[]): Promise<Peer[]> {
    return this.#api(peersApi.save, { name: this.#name, body: { peers } });
  }

  remove(peer: string): Promise<Peer[]> {
    return this.#api(peersApi.remove, { name: this.#name, query: { peer } });
  }

  /** Whether the agent's inbound guard is on. Fails closed: true if the console does not answer. */
  async isGuardOn(): Promise<boolean> {
    const view = await this.#api(endpointApi.read, { name: this.#name }).catch(() => undefined);
    return view?.settings.inbound !== "off";
  }

  discover(peer: string): Promise<Discovery> {
    return this.#api(peersApi.discover, { name: this.#name, body: { peer } });
  }

  listTasks({ limit, before }: { limit?: number; before?: string }) {
    return this.#api(peersApi.listCalls, { name: this.#name, query: { limit, before } });
  }

  /** Hands the console a task for a peer, and does not wait. */
  async start(call: PeerCall, sources: FileSource[] = []) {
    const files =
      sources.length > 0 ? await toFileParts(this.#api, sources, { agent: this.#name }) : undefined;
    return this.#api(peersApi.call, { name: this.#name, body: { ...call, files } });
  }

  filesOf({ id, artifacts }: PeerCallView): FileSource[] {
    return filesInParts(
      this.#api,
      id,
      artifacts.flatMap(({ parts }) => parts),
    );
  }

  /** Time-out precedence: the call's, the peer's, this process's, then the console's. */
  async call(call: PeerCall, waitOptions: TaskWaitOptions, files?: FileSource[]): Promise<PeerCallView> {
    const localTimeout = this.readDefaultTimeout?.();
    const { id, timeouts, notice } = await this.start(call, files);
    const timeout = waitOptions.timeout ?? timeouts.peer ?? localTimeout ?? timeouts.console;
    const sent: PeerCallView = {
      id,
      peer: call.peer ?? "",
      state: "working",
      reply: "",
      artifacts: [],
      notice,
    };
    return this.waitForTask(id, { ...waitOptions, timeout }, sent);
  }

  /** Long-polls until the task settles or time runs out, and returns it. Survives a console restart. */
  async waitForTask(
    id: string,
    { timeout = 0, deadline = Infinity, signal, onWorking }: TaskWaitOptions,
    known?: PeerCallView,
  ): Promise<PeerCallView> {
    const end = Math.min(deadline, Date.now() + 1000 * timeout);
    for (let view = known, failures = 0; ; ) {
      if (view) onWorking?.(view);
      const wait = Math.max(0, Math.min(onWorking ? 2 : MAX_POLL_SECONDS, (end - Date.now()) / 1000));
      // Abort a hung request, so that a caller with a deadline still gets the task's id.
      const timeoutSignals =
        view && deadline < Infinity ? [AbortSignal.timeout(Math.ceil(1000 * wait) + GRACE_MS)] : [];
      const stop = AbortSignal.any([...timeoutSignals, ...(signal ? [signal] : [])]);
      try {
        view = await this.#api(peersApi.awaitCall, { name: this.#name, id, query: { wait }, signal: stop });
      } catch (error) {
        if (!view || !(isRetryable(error) || stop.aborted) || signal?.aborted) throw error;
        await sleep(backoffDelay(failures++, POLL_BACKOFF));
      }
      if (isSettled(view.state) || Date.now() >= end) return view;
    }
  }

  async cancel(id: string): Promise<void> {
    await this.waitForTask(id, {});
    await this.#api(tasksApi.act, { id, body: { action: "cancel" } });
  }
}

/** What the guards did to a task, and what they flagged in its answer. */
export const formatGuardNotes = ({ notice, flags }: PeerCallView): string[] => [
  ...(notice ? [notice] : []),
  ...(flags ? [`[${formatFlagNotice(flags)}]`] : []),
];

/** The peer's reply and artifacts, as text. */
export const formatTaskResult = ({ reply, artifacts }: PeerCallView): string =>
  [reply, ...artifacts.map(({ parts }) => partsAsText(parts))].filter(Boolean).join("\n\n");
