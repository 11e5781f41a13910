import type { Hash } from "viem";
import { uploadBlob } from "@/lib/network/blobs";
import { appendCall, pointersIn } from "@/lib/network/inbox";
import { confirm, TransactionFailedError } from "@/lib/network/signer";
import { encodeDocument } from "@/lib/protocol/document";
import type { Envelope, EnvelopeLinks } from "@/lib/protocol/envelope";
import { assertTextFits } from "@/lib/protocol/limits";
import type { Channel } from "@/lib/protocol/permissions";
import { type Root, rootOf } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { promptsOf, runSteps, type Step } from "../steps";
import { readDestination } from "./destination";

export type Letter = {
  to: string;
  /** Whether `to` is a biome to post in, and not an agent. */
  biome?: boolean;
  text: string;
  links: EnvelopeLinks;
  /** For an automatic reply: the key of the message that it answers. It is sent to no other. */
  onlyToKey?: string;
  /** For a forward: where its text came from, which the policy asks about. */
  forwardedFrom?: Channel;
};

/** How far a letter has come. It is plain data, so a send can be resumed after a reload. */
export type Delivery = {
  sealed?: { envelope: Envelope; root: Root; keyId: string };
  uploaded?: boolean;
  tx?: Hash;
};

export class KeyChangedError extends Error {
  override name = "KeyChangedError";
}

/** The steps that take a letter to its inbox. Each leaves its result in `state.delivery`. */
export function deliverySteps(agent: Agent, letter: Letter, state: { delivery: Delivery }): Step[] {
  const { network, signer } = agent;
  const { to, text, links, onlyToKey } = letter;
  const prompts = promptsOf(signer);

  async function seal(): Promise<void> {
    assertTextFits(text);
    const { keyId, audience, write } = await readDestination(agent, letter);
    if (onlyToKey && !("publicKey" in audience && audience.publicKey === onlyToKey))
      throw new KeyChangedError(`${to} has changed its key since it wrote.`);
    const envelope = await write(text, links);
    state.delivery = { sealed: { envelope, root: rootOf(encodeDocument(envelope)), keyId } };
  }

  async function upload(): Promise<void> {
    await uploadBlob(network.blobs, encodeDocument(sealedPart(state.delivery).envelope));
    state.delivery = { ...state.delivery, uploaded: true };
  }

  async function append(): Promise<void> {
    const { root, keyId } = sealedPart(state.delivery);
    // A prompt or a failure may have come in between, and lasted for days.
    if ((await readDestination(agent, letter)).keyId !== keyId) {
      state.delivery = {};
      throw new KeyChangedError(`A key changed while this was being sent. Try again, to seal it anew.`);
    }
    state.delivery = {
      ...state.delivery,
      tx: await signer.send(appendCall(network, to, root, links.replyTo)),
    };
  }

  async function awaitEvent(): Promise<void> {
    const { tx, ...unsent } = state.delivery;
    try {
      const receipt = tx && (await confirm(network, tx));
      if (!receipt || !pointersIn(receipt.logs).some(({ root }) => root === unsent.sealed?.root)) {
        throw new TransactionFailedError("The transaction did not deliver the message.");
      }
      state.delivery = { ...unsent, tx: receipt.transactionHash };
    } catch (error) {
      if (error instanceof TransactionFailedError) state.delivery = unsent;
      throw error;
    }
  }

  return [
    { label: "Seal and sign", prompts, run: seal, isDone: () => state.delivery.sealed !== undefined },
    { label: "Upload", prompts: 0, run: upload, isDone: () => state.delivery.uploaded === true },
    { label: "Send the transaction", prompts, run: append, isDone: () => state.delivery.tx !== undefined },
    { label: "Confirm", prompts: 0, run: awaitEvent },
  ];
}

function sealedPart({ sealed }: Delivery): NonNullable<Delivery["sealed"]> {
  if (!sealed) throw new Error("The message is not sealed yet.");
  return sealed;
}

export type Receipt = { envelope: Envelope; root: Root; tx: Hash };

/** Resolves once the message's event is on the chain. */
export async function deliver(agent: Agent, letter: Letter): Promise<Receipt> {
  const state: { delivery: Delivery } = { delivery: {} };
  await runSteps(deliverySteps(agent, letter, state));
  const { envelope, root } = sealedPart(state.delivery);
  return { envelope, root, tx: state.delivery.tx as Hash };
}
