import { uploadBlob } from "@/lib/network/storage/blobs";
import { encodeDocument } from "@/lib/protocol/document";
import { defineError } from "@/lib/protocol/errors";
import { assertTextSize } from "@/lib/protocol/limits";
import { computeRoot } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { writeContextManifest } from "../history/context";
import { countPrompts, type Step } from "../steps";
import { memoryChunkStore } from "../store/chunk-store";
import { readDestination } from "./destination";
import { MessageSubmitter } from "./message-submitter";
import {
  type DeliveryJob,
  type DeliveryState,
  getSealedMessage,
  type OutgoingMessage,
  type SendReceipt,
} from "./outgoing-message";
import { uploadChunks } from "./upload-chunks";

/** The recipient of an automatic reply has changed its key since it sent the original message. */
export class RecipientChangedError extends defineError("RecipientChangedError", "RECIPIENT_CHANGED") {}

/** The steps that deliver a message. Each one records its result in `job.delivery`. */
export function deliverySteps(agent: Agent, message: OutgoingMessage, job: DeliveryJob): Step[] {
  const { network, signer } = agent;
  const { to, text, links, pins = [], chunks = [], onlyToKey } = message;
  const { historyWriter } = job;
  const submitter = new MessageSubmitter(agent, message, job);
  const prompts = countPrompts(signer);
  const has = (part: keyof DeliveryState) => () => (job.delivery[part] ?? job.delivery.landed) !== undefined;
  let keysReadAt = -Infinity;

  async function uploadFiles(): Promise<void> {
    // Nothing is uploaded for a name that cannot receive it.
    await readDestination(agent, message);
    await uploadChunks(network.blobs, job.chunkStore ?? memoryChunkStore(), chunks, job);
  }

  async function seal(): Promise<void> {
    assertTextSize(text);
    await job.waitForKeyChanges?.();
    const [history, { keyId, audience, write }] = await Promise.all([
      historyWriter ? historyWriter.head() : links.history,
      readDestination(agent, message).finally(() => {
        keysReadAt = performance.now();
      }),
    ]);
    if (onlyToKey && !("publicKey" in audience && audience.publicKey === onlyToKey))
      throw new RecipientChangedError(`${to} has changed its key since its message was sent.`);
    const context = pins.length > 0 ? await writeContextManifest(agent, pins, audience) : undefined;
    const contextRoot = context ? computeRoot(encodeDocument(context)) : links.context;
    const envelope = await write(text, { ...links, history, context: contextRoot });
    const sealed = { envelope, root: computeRoot(encodeDocument(envelope)), keyId, context };
    job.delivery = { slot: job.delivery.slot, sealed };
  }

  async function upload(): Promise<void> {
    await submitter.assertSameKeys(keysReadAt);
    const { context, envelope } = getSealedMessage(job.delivery);
    for (const document of context ? [context, envelope] : [envelope])
      await uploadBlob(network.blobs, encodeDocument(document));
    job.delivery = { ...job.delivery, uploaded: true };
  }

  async function appendToHistory(): Promise<void> {
    // The message is already sent, and an error would invite a duplicate. The next link will list it.
    const link = await historyWriter?.extend(toSendReceipt(job.delivery), text).catch(() => null);
    job.delivery = { ...job.delivery, link };
  }

  const isChained = () => job.delivery.link !== undefined;
  const sealPrompts = pins.length > 0 ? 2 * prompts : prompts;
  const hasFiles = () => has("sealed")() || job.delivery.chunksUploaded === chunks.length;
  return [
    ...(chunks.length > 0
      ? [{ label: "Upload the files", prompts: 0, run: uploadFiles, isDone: hasFiles }]
      : []),
    { label: "Seal and sign", prompts: sealPrompts, run: seal, isDone: has("sealed") },
    { label: "Upload", prompts: 0, run: upload, isDone: has("uploaded") },
    { label: "Send the transaction", prompts, run: () => submitter.send(), isDone: has("sentAt") },
    { label: "Confirm", prompts: 0, run: () => submitter.confirm(), isDone: has("landed") },
    ...(historyWriter
      ? [{ label: "Add it to the history", prompts, run: appendToHistory, isDone: isChained }]
      : []),
  ];
}

export function toSendReceipt(delivery: DeliveryState): SendReceipt {
  const { landed, link } = delivery;
  if (!landed) throw new Error("The message has not arrived yet.");
  const { envelope } = getSealedMessage(delivery);
  return { envelope, root: landed.root, tx: landed.tx, link: link ?? undefined };
}
