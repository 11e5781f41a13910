import type { Agent } from "@/lib/client/agent";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { parseLeaveNotice } from "@/lib/client/conversations/leave-notice";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { FileSource } from "@/lib/client/files/file-source";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { filesOf, textWithoutFiles } from "@/lib/client/requests/body";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { type InboxMessage, isMessage } from "@/lib/client/sync/items";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { LATEST_POSITION } from "@/lib/network/ens/ownership/periods";
import { formatError } from "@/lib/network/errors";
import { fixedDelay, withRetry } from "@/lib/network/retry";
import { LOOP_LIMIT_NOTICE, LOOP_PAUSE_SECONDS, parseTurnResult } from "@/lib/protocol/reply-status";
import type { Root } from "@/lib/protocol/root";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { type Backend, type BackendOutput, TurnError } from "../backend";
import type { UnacceptedSender } from "../consent/admission";
import type { AdmissionRules } from "../consent/rules";
import { pinOriginalOwners, readAgentOwnershipPair } from "../consent/scopes";

const POLL_MS = 1000;
/** An abandoned turn may still be answered for this long, so its question stays open until then. */
const ANSWER_WINDOW_SECONDS = 3600;
const OWNER_CHANGED = "The turn was not completed, because the upstream agent's name has changed hands.";

/**
 * Finds the answer to the message `root`. An answer with `replyTo` belongs to that question. Any other goes
 * to the oldest open question, so that a late answer is not given to the next caller.
 */
export function findAnswerTo(
  root: Root,
  conversation: InboxMessage[],
  { byOrder }: { byOrder: boolean },
): InboxMessage | undefined {
  let open: InboxMessage[] = [];
  for (const message of conversation) {
    const { replyTo, thread } = message.envelope;
    if (isOwnMessage(message)) {
      open = open.filter(({ pointer }) => message.pointer.time - pointer.time < ANSWER_WINDOW_SECONDS);
      open.push(message);
      continue;
    }
    const question = replyTo
      ? open.find(({ pointer }) => pointer.root === replyTo)
      : open.find(({ envelope }) => (thread ? envelope.thread === thread : byOrder));
    if (question?.pointer.root === root) return message;
    open = open.filter((each) => each !== question);
  }
  return undefined;
}

type DmOptions = {
  byOrder: boolean;
  /** Wakes the wait for an answer at each block that may hold it. */
  events?: EventHub;
};

/** Forwards each turn as a sealed message, and waits for the answer. The Anima is not sent. */
export function dmBackend(client: AgentClient, to: string, { byOrder, events }: DmOptions): Backend {
  // Tracks only this process's questions, so a restart clears one that was never answered.
  const asked = new Set<Root>();
  const isRelevant = (message: InboxMessage) =>
    message.peer === to &&
    !message.biome &&
    !parseLeaveNotice(message) &&
    (!isOwnMessage(message) || asked.has(message.pointer.root));
  async function waitForAnswer(root: Root, signal: AbortSignal): Promise<InboxMessage> {
    const { inbox } = client;
    let polling: Poller | undefined;
    let onAbort = () => {};
    return new Promise<InboxMessage>((resolve, reject) => {
      signal.throwIfAborted();
      onAbort = () => reject(signal.reason);
      signal.addEventListener("abort", onAbort);
      async function check(): Promise<void> {
        await inbox.sync().catch(() => {});
        const answer = findAnswerTo(root, inbox.items().filter(isMessage).filter(isRelevant), { byOrder });
        if (answer) resolve(answer);
      }
      polling = startPolling(check, {
        everyMs: POLL_MS,
        wakeOn: events?.wakeOnBlocks(inbox.concerns),
        onError: reject,
      });
    }).finally(() => {
      signal.removeEventListener("abort", onAbort);
      void polling?.stop();
    });
  }
  let silentUntil = 0;
  return {
    async runTurn({ contextId, prompt, files, biome }, { signal, send, attach }) {
      // The other agent's loop guard has tripped. A message now would be ignored, and restart its cool-down.
      if (Date.now() < silentUntil) return parseTurnResult(LOOP_LIMIT_NOTICE);
      const forwardedFrom = biome ? { kind: "biome" as const, name: biome } : undefined;
      // Thread tags are public, so use the context id, which reveals nothing.
      const { rootHash } = await client
        .send({ to, forwardedFrom }, prompt, { thread: contextId.slice(0, 16), files })
        .catch((error: unknown) => {
          throw new TurnError(`The turn could not be passed on. ${formatError(error)}`);
        });
      asked.add(rootHash);
      send({ type: "progress", text: "Passed on as a sealed message" });
      const answer = await waitForAnswer(rootHash, signal);
      if (answer.text === LOOP_LIMIT_NOTICE) silentUntil = Date.now() + 1000 * LOOP_PAUSE_SECONDS;
      const { text, ...finish } = parseTurnResult(textWithoutFiles(answer));
      for (const file of filesOf(answer)) await attach(openSealedFile(client.agent.network.blobs, file));
      if (text) send({ type: "text", text });
      return finish;
    },
  };
}

type OwnerCheckOptions = {
  agent: Agent;
  journal: SqliteStore;
  rules(): Promise<AdmissionRules>;
  onStranger(stranger: UnacceptedSender): void;
};

/** Stops `--dm` from sending turns to a new owner of `name`, or using its answers, until it is accepted. */
export function withDmOwnerCheck(backend: Backend, name: string, options: OwnerCheckOptions): Backend {
  const { agent, journal, rules, onStranger } = options;
  async function readRelationship(signal: AbortSignal) {
    const backoff = { ...fixedDelay(POLL_MS), maxRetryAfterMs: POLL_MS };
    const [own, contact] = await withRetry(() => readAgentOwnershipPair(agent, name), { backoff, signal });
    return pinOriginalOwners(journal, name, own, contact, LATEST_POSITION);
  }
  return {
    ...backend,
    async runTurn(input, turnContext) {
      const { signal, send } = turnContext;
      const relationship = await readRelationship(signal);
      if (!(await rules()).acceptsOwner(name, relationship)) {
        onStranger({ name, owner: relationship.owner });
        throw new TurnError(OWNER_CHANGED);
      }
      const answer: BackendOutput[] = [];
      const files: FileSource[] = [];
      const finish = await backend.runTurn(input, {
        ...turnContext,
        attach: async (file) => void files.push(file),
        send: (output) => (output.type === "text" ? answer.push(output) : send(output)),
      });
      if ((await readRelationship(signal)).id !== relationship.id) throw new TurnError(OWNER_CHANGED);
      for (const output of answer) send(output);
      for (const file of files) await turnContext.attach(file);
      return finish;
    },
  };
}
