import type { Agent } from "@/lib/client/agent";
import { isOwn } from "@/lib/client/conversations";
import { deriveIdentity } from "@/lib/client/keys/own-key";
import { claimName, publishRecords, recordsOf } from "@/lib/client/publish";
import { deliver, KeyChangedError } from "@/lib/client/send/delivery";
import type { EntryCache } from "@/lib/client/sync/cache";
import { Inbox } from "@/lib/client/sync/inbox";
import { isMessage, type Message } from "@/lib/client/sync/items";
import { type Poll, poll } from "@/lib/client/sync/poll";
import { readRecord } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { keySigner } from "@/lib/network/signer";
import { LIMITS } from "@/lib/protocol/limits";
import { RECORD } from "@/lib/protocol/records";
import { toUtf8 } from "@/lib/protocol/text";
import { ECHO_AGENT, type LocalNetwork } from "./local-network";

const PREFACE = "You said:\n\n";

/** Another program that answers every message would otherwise keep the two talking for good. */
const REPLIES_A_MINUTE = 60;

/** Registers the echo agent if this network has none yet, and answers its inbox until stopped. */
export async function startEchoAgent(
  local: LocalNetwork,
  blobs: BlobStore,
  cache: EntryCache,
): Promise<Poll> {
  const agent = await ensureAgent(local, blobs);
  const inbox = new Inbox(agent.network, [agent.identity], { cache, patienceMs: 1000 });
  const dropped = new Set<string>();

  async function answerAll(): Promise<void> {
    await inbox.sync();
    const items = inbox.items();
    const messages = items.filter(isMessage);
    // Its own replies on the chain are the record of what it has answered, so a restart repeats nothing.
    if (
      items.some(({ state, pointer }) => state === "pending" && pointer.appender === agent.identity.address)
    )
      return;
    const replies = messages.filter(isOwn);
    const answered = new Set(replies.map(({ envelope }) => envelope.replyTo));
    for (const message of messages) {
      if (isOwn(message) || answered.has(message.pointer.root) || dropped.has(message.id)) continue;
      const nearby = replies.filter(
        ({ peer, pointer }) => peer === message.peer && Math.abs(message.pointer.time - pointer.time) < 60,
      );
      if (nearby.length >= REPLIES_A_MINUTE) dropped.add(message.id);
      else await answer(message);
    }
  }

  async function answer({ id, peer, peerKey, text, envelope, pointer }: Message): Promise<void> {
    const reply = toUtf8(PREFACE + text).length > LIMITS.textBytes ? text : PREFACE + text;
    await local.faucet(agent.identity.address);
    const links = { replyTo: pointer.root, thread: envelope.thread };
    await deliver(agent, { to: peer, text: reply, links, onlyToKey: peerKey }).catch((error: unknown) => {
      // One sender who cannot be answered must not hold up the others. A restart tries again.
      dropped.add(id);
      if (!(error instanceof KeyChangedError)) report(error);
    });
  }

  return poll(answerAll, { everyMs: 300, onError: report });
}

const report = (error: unknown): void => console.error(`${ECHO_AGENT}: ${explain(error)}`);

async function ensureAgent(local: LocalNetwork, blobs: BlobStore): Promise<Agent> {
  const identity = await deriveIdentity(local.demoSeed, ECHO_AGENT, 0);
  if (!(await readRecord(local, ECHO_AGENT, RECORD.publicKey))) {
    for (const name of ["hermes.eth", ECHO_AGENT]) await claimName(local, local.operator, name);
    await publishRecords(local, local.operator, ECHO_AGENT, {
      ...recordsOf(local, identity),
      [RECORD.description]: "A scripted demo agent. It repeats what you send it.",
    });
  }
  return { identity, signer: keySigner(local, identity.privateKey), network: { ...local, blobs } };
}
