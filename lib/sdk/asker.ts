import { v4 as uuid } from "uuid";
import { currentBiomeVersion, lastValidBiomeDocument, readBiomeHistory } from "@/lib/client/biomes/history";
import { requireBiomeKey } from "@/lib/client/biomes/keys";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { FileSource } from "@/lib/client/files/file-source";
import { filesOf } from "@/lib/client/requests/body";
import { describeRoundProgress, getRoundStatus } from "@/lib/client/requests/round-status";
import { type TrackedRequest, trackRequests } from "@/lib/client/requests/track-requests";
import type { Inbox } from "@/lib/client/sync/inbox";
import { isDueSoon, isMessage, toPolicyChannel } from "@/lib/client/sync/items";
import { startPolling } from "@/lib/client/sync/poll";
import { getBlockPollMs } from "@/lib/network/config";
import { isBiome, readRecipientKey } from "@/lib/network/ens/records";
import { isRetryable } from "@/lib/network/errors";
import { hasMember } from "@/lib/protocol/biome";
import { InvalidInputError, NameError } from "@/lib/protocol/errors";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import { formatBody, formatCancel, type RequestBody, requestThread } from "@/lib/protocol/request";
import { readTeam } from "@/lib/protocol/team";
import type { AgentClient, SendOptions } from "./agent-client";
import type { AskResult } from "./types";

/** A request that is on the chain. `peer` is the agent or the biome that it was sent to. */
export type SentRequest = {
  peer: string;
  biome: boolean;
  requestId: string;
  deadline?: number;
  thread?: string;
  root?: string;
};

type NewRequest = Omit<RequestBody, "kind" | "requestId" | "files"> & { requestId?: string };

type SendRequestOptions = Pick<SendOptions, "id" | "thread" | "chainHistory"> & {
  files?: FileSource[];
  onReady?(requestId: string): void;
};

export type WaitOptions = { signal?: AbortSignal; onProgress?(note: string): void };

type AskerOptions = {
  client: Pick<AgentClient, "agent" | "send" | "policyForSending">;
  inbox(): Inbox;
  /** Without it, the asker polls. */
  events?: EventHub;
};

/** After the deadline, how long the asker keeps trying to read a chain that does not answer. */
const LAST_READ_MS = 5000;

/** Sends requests, and waits for their answers. The chain is its only record, so any process can resume a wait. */
export class Asker {
  constructor(readonly options: AskerOptions) {}

  /** `onReady` is called once the request has passed its checks, just before it is sent. */
  async send(peer: string, request: NewRequest, options: SendRequestOptions = {}): Promise<SentRequest> {
    const { client } = this.options;
    if (request.markdown.trim() === "" && !options.files?.length)
      throw new InvalidInputError("INVALID_ARGUMENT", "A request needs some text.");
    if (peer === client.agent.identity.name)
      throw new InvalidInputError("INVALID_ARGUMENT", "An agent cannot ask itself.");
    // A new request to a name that cannot receive it gets no id. One with an `id` may have been sent already.
    const recipientKey = options.id ? undefined : readRecipientKey(client.agent.network, peer);
    recipientKey?.catch(() => {});
    const [biome, policy] = await Promise.all([
      isBiome(client.agent.network, peer),
      client.policyForSending(),
    ]);
    const denial = getReceiveDenial(policy, toPolicyChannel(peer, biome));
    if (denial) throw denial;
    if (!biome) await recipientKey;
    else if (!request.to) await this.#assertIsTeam(peer);

    const { requestId = uuid(), deadline } = request;
    const {
      id,
      chainHistory,
      thread = biome && !request.to ? requestThread("round", requestId) : undefined,
    } = options;
    options.onReady?.(requestId);
    const text = formatBody({ kind: "request", ...request, requestId });
    const { rootHash: root } = await client.send({ to: peer, biome }, text, {
      id,
      thread,
      chainHistory,
      files: options.files,
    });
    return { peer, biome, requestId, deadline, thread, root };
  }

  /** Finds a request that this agent has sent. Without `biome`, it looks in every conversation. */
  async find(requestId: string, biome?: string): Promise<SentRequest | undefined> {
    const inbox = this.options.inbox();
    if (biome) inbox.biomes.named.add(biome);
    else inbox.discover = true;
    await inbox.sync();
    const own = this.#messages().filter((each) => isOwnMessage(each) && each.text.includes(requestId));
    for (const { peer, biome } of own) {
      const request = this.#track({ peer, biome: biome !== undefined, requestId });
      if (!request) continue;
      const { body, message } = request;
      return {
        peer,
        biome: biome !== undefined,
        requestId,
        deadline: body.deadline,
        thread: message.envelope.thread,
        root: message.pointer.root,
      };
    }
    return undefined;
  }

  async cancel({ peer, biome, requestId, thread }: SentRequest): Promise<void> {
    await this.options.client.send({ to: peer, biome }, formatCancel(requestId), { thread });
  }

  /** Resolves with the answer, or with a failure once there can be none. It outlasts an outage. */
  wait(sent: SentRequest, { signal, onProgress }: WaitOptions = {}): Promise<AskResult> {
    const { client, inbox, events } = this.options;
    const { network, identity } = client.agent;
    const deadlineMs = 1000 * (sent.deadline ?? Infinity);
    let lastNote: string | undefined;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const check = async () => {
        if (sent.biome) inbox().biomes.named.add(sent.peer);
        const now = Date.now() / 1000;
        await inbox().sync();
        const outcome = this.#readOutcome(sent, now);
        if (typeof outcome === "object") return end(() => resolve(outcome));
        if (outcome && outcome !== lastNote) onProgress?.(outcome);
        lastNote = outcome;
      };
      const polling = startPolling(check, {
        everyMs: getBlockPollMs(network.config),
        wakeOn: events?.wakeOnBlocks((parties) => inbox().concerns(parties)),
        canWait: () => events?.covers() === true && !inbox().items(identity.name).some(isDueSoon),
        onError: (error) => isRetryable(error) || end(() => reject(error)),
      });
      const giveUp = () => end(() => resolve(failure(sent, `${NO_ANSWER} The chain cannot be read now.`)));
      const at = (time: number, action: () => void) =>
        time - Date.now() < 2 ** 31 ? setTimeout(action, Math.max(0, time - Date.now())) : undefined;
      const timers = [
        at(deadlineMs + 10, polling.wake),
        deadlineMs > Date.now() ? at(deadlineMs + LAST_READ_MS, giveUp) : undefined,
      ];
      const abort = () => end(() => reject(signal?.reason));
      signal?.addEventListener("abort", abort);
      function end(settle: () => void): void {
        void polling.stop();
        for (const timer of timers) clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
        settle();
      }
    });
  }

  /** The result if there is one, and otherwise a note on a round's progress. */
  #readOutcome(sent: SentRequest, now: number): AskResult | string | undefined {
    const { client, inbox } = this.options;
    const request = this.#track(sent);
    if (request?.cancel) return failure(sent, "The request was cancelled.");
    if (request?.answer) {
      const { state, markdown: text, message, answered, absent } = request.answer;
      const files = filesOf(message).length > 0 ? filesOf(message) : undefined;
      return { state, text, from: message.envelope.from, requestId: sent.requestId, answered, absent, files };
    }
    const biome = sent.biome ? lastValidBiomeDocument(inbox().biomes.history(sent.peer)) : undefined;
    if (request && !request.answerer) return failure(sent, `${sent.peer} is no longer a team.`);
    const removed = [client.agent.identity.name, request?.answerer].find(
      (name) => name && biome && !hasMember(biome, name),
    );
    if (removed) return failure(sent, `${removed} was removed from ${sent.peer} before there was an answer.`);
    const status = request?.round && biome && getRoundStatus(request, biome, now);
    if (now > (sent.deadline ?? Infinity))
      return { ...failure(sent, NO_ANSWER), answered: status?.answered, absent: status?.absent };
    return status && describeRoundProgress(status, request.answerer ?? "");
  }

  #messages() {
    const { client, inbox } = this.options;
    return inbox().items(client.agent.identity.name).filter(isMessage);
  }

  #track({ peer, biome, requestId }: SentRequest): TrackedRequest | undefined {
    const messages = this.#messages().filter((each) => each.peer === peer && Boolean(each.biome) === biome);
    const { requests } = trackRequests(
      messages,
      biome ? this.options.inbox().biomes.history(peer) : undefined,
    );
    return [...requests.values()].find(
      ({ message, body }) => isOwnMessage(message) && body.requestId === requestId,
    );
  }

  async #assertIsTeam(name: string): Promise<void> {
    const { network, identity } = this.options.client.agent;
    const current = currentBiomeVersion(await readBiomeHistory(await getPinnedReader(network), name));
    requireBiomeKey(current, identity);
    if (readTeam(current.document)) return;
    const remedy = `Its owner can choose a lead on its Team tab, or with "team" in a fleet file.`;
    throw new NameError(
      "NOT_A_TEAM",
      `${name} is a biome, but not a team, so nobody would answer. ${remedy}`,
    );
  }
}

const NO_ANSWER = "There was no answer before the deadline.";

const failure = ({ peer, requestId }: SentRequest, text: string): AskResult => ({
  state: "failed",
  text,
  from: peer,
  requestId,
});
