import { setTimeout as sleep } from "node:timers/promises";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import { toUtf8 } from "@/lib/protocol/text";
import { httpError, inboxOf, interceptAgent, nodeError } from "../agents.fixture";
import { createFileCache } from "../cache/file-cache";
import { isOwnMessage } from "../conversations/conversations";
import { createHistoryWriter } from "../outbox/history-writer";
import { openOutbox } from "../outbox/outbox.fixture";
import { isStopped } from "../steps";
import { isMessage } from "./items";

/** Injects random faults into one run. `heal` stops them, and releases hung downloads. */
export class FaultInjector {
  calm = false;
  #hung = [];

  constructor(readonly random) {}

  happens(chance) {
    return !this.calm && this.random() < chance;
  }

  heal() {
    this.calm = true;
    this.release();
  }

  release() {
    for (const release of this.#hung.splice(0)) release();
  }

  /** The same agent, with an unreliable RPC provider and blob store. */
  around(agent) {
    const { client, blobs } = agent.network;
    const faulty = interceptAgent(agent, async (call) => {
      if (this.happens(0.02)) throw httpError(503);
      if (this.happens(0.02)) throw nodeError(-32603, "internal error");
      if (this.happens(0.003)) throw httpError(429);
      if (!this.happens(call.method === "eth_sendRawTransaction" ? 0.3 : 0.02)) return undefined;
      // The node executes the call, but the response is lost.
      await client.request(call).catch(() => {});
      throw httpError(502);
    });
    const download = async (root) => {
      if (this.happens(0.1)) await new Promise((release) => this.#hung.push(release));
      if (this.happens(0.1)) throw new BlobMissingError();
      if (this.happens(0.05)) return toUtf8("garbage");
      return this.happens(0.05) ? [...blobs.stored.values()].at(-1) : blobs.download(root);
    };
    const upload = (bytes) => (this.happens(0.1) ? Promise.reject(httpError(503)) : blobs.upload(bytes));
    return { ...faulty, network: { ...faulty.network, blobs: { download, upload } } };
  }
}

/** Simulates one agent's dashboard: an inbox, an outbox, and storage that survives a reload. */
export class SimulatedClient {
  #saved = new Map();
  #heads = new Map();
  #work = [];

  constructor(
    readonly weather,
    readonly folder,
  ) {}

  open(agent) {
    this.agent = agent;
    this.faulty = this.weather.around(agent);
    this.inbox = inboxOf(this.faulty, {
      cache: createFileCache(this.folder),
      discover: true,
      stallTimeoutMs: 30,
    });
    this.page = openOutbox(this.#saved, {
      historyWriter: (from, { letter: message }) => createHistoryWriter(from, message, this.#memory(message)),
    });
    this.#work.push(this.page.outbox.restore(this.faulty));
    return this;
  }

  /** Resolves once all work in progress has finished or stopped. */
  async close() {
    this.page.outbox.stop();
    const releaseTimer = setInterval(() => this.weather.release(), 300);
    await Promise.all(this.#work.splice(0));
    clearInterval(releaseTimer);
  }

  send(message) {
    this.#work.push(this.page.outbox.send(this.faulty, { ...message, links: {}, chained: true }));
  }

  get messages() {
    return this.inbox.items().filter(isMessage);
  }

  /** Polls once, as the page does, and then presses "Try again" on every stopped message. */
  async poll() {
    const { inbox, page, faulty } = this;
    inbox.retryNow();
    if (
      !(await inbox.sync().then(
        () => true,
        () => false,
      ))
    )
      return;
    const read = (root) =>
      this.messages.find((message) => isOwnMessage(message) && message.pointer.root === root)?.pointer;
    this.#work.push(page.outbox.reconcile(faulty, read, inbox.snapshot.tip.number));
    for (const { id, progress } of page.items)
      if (isStopped(progress)) this.#work.push(page.outbox.retry(faulty, id));
    await sleep(5);
  }

  #memory({ to }) {
    return {
      messages: async () => this.messages,
      loadHead: async () => this.#heads.get(to),
      saveHead: async (link) => void this.#heads.set(to, link),
    };
  }
}
