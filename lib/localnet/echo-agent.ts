import type { Agent } from "@/lib/client/agent";
import { changeBiomeSteps } from "@/lib/client/biomes/steps";
import { isOwn } from "@/lib/client/conversations";
import { firstIdentity } from "@/lib/client/keys/own-key";
import { claimName, publishRecords, recordsOf } from "@/lib/client/publish";
import { deliver, KeyChangedError } from "@/lib/client/send/delivery";
import { runSteps } from "@/lib/client/steps";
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
import { ensureDemoBiome } from "./demo-biome";
import { DEMO_BIOME, ECHO_AGENT, type LocalNetwork } from "./local-network";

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
  const keeper = { owner: agent, writer: local.operator, name: DEMO_BIOME };
  await ensureDemoBiome(keeper);
  const inbox = new Inbox(agent.network, [agent.identity], { cache, patienceMs: 1000 });
  const handled = new Set<string>();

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
      if (isOwn(message) || answered.has(message.pointer.root) || handled.has(message.id)) continue;
      const nearby = replies.filter(
        ({ peer, pointer }) => peer === message.peer && Math.abs(message.pointer.time - pointer.time) < 60,
      );
      handled.add(message.id);
      if (nearby.length < REPLIES_A_MINUTE) await answer(message);
    }
  }

  async function answer({ peer, peerKey, text, envelope, pointer }: Message): Promise<void> {
    async function reply(): Promise<void> {
      await local.faucet(agent.identity.address);
      const joins = /^\W*join\W*$/i.test(text.slice(0, 100));
      if (joins) await runSteps(changeBiomeSteps(keeper, { add: [peer] }));
      const full = `${PREFACE}${text}${joins ? `\n\nYou are in ${DEMO_BIOME} now.` : ""}`;
      const links = { replyTo: pointer.root, thread: envelope.thread };
      await deliver(agent, {
        to: peer,
        text: toUtf8(full).length > LIMITS.textBytes ? text : full,
        links,
        onlyToKey: peerKey,
      });
    }
    await reply().catch((error: unknown) => {
      // One sender who cannot be answered must not hold up the others. A restart tries again.

      if (!(error instanceof KeyChangedError)) report(error);
    });
  }

  return poll(answerAll, { everyMs: 300, onError: report });
}

const report = (error: unknown): void => console.error(`${ECHO_AGENT}: ${explain(error)}`);

async function ensureAgent(local: LocalNetwork, blobs: BlobStore): Promise<Agent> {
  const identity = await firstIdentity({ seed: local.demoSeed, formerSeeds: [] }, ECHO_AGENT);
  if (!(await readRecord(local, ECHO_AGENT, RECORD.publicKey))) {
    for (const name of ["hermes.eth", ECHO_AGENT]) await claimName(local, local.operator, name);
    await publishRecords(local, local.operator, ECHO_AGENT, {
      ...recordsOf(local, identity),
      [RECORD.description]: "A scripted demo agent. It repeats what you send it.",
    });
  }
  return { identity, signer: keySigner(local, identity.privateKey), network: { ...local, blobs } };
}
