import { uploadBlob } from "@/lib/network/blobs";
import { encodeDocument } from "@/lib/protocol/document";
import { assertTextFits } from "@/lib/protocol/limits";
import { rootOf } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { writeContext } from "../history/context";
import { promptsOf, type Step } from "../steps";
import { readDestination } from "./destination";
import { type Delivery, type Job, type Letter, type Receipt, sealedPart } from "./letter";
import { Posting } from "./posting";

/** The recipient of an automatic reply has changed its key since it sent the original message. */
export class RecipientChangedError extends Error {
  override name = "RecipientChangedError";
}

/** The steps that deliver a message. Each one records its result in `job.delivery`. */
export function deliverySteps(agent: Agent, letter: Letter, job: Job): Step[] {
  const { network, signer } = agent;
  const { to, text, links, pins = [], onlyToKey } = letter;
  const { chronicle } = job;
  const posting = new Posting(agent, letter, job);
  const prompts = promptsOf(signer);
  const has = (part: keyof Delivery) => () => (job.delivery[part] ?? job.delivery.landed) !== undefined;

  async function seal(): Promise<void> {
    assertTextFits(text);
    await job.hold?.();
    const history = chronicle ? await chronicle.head() : links.history;
    const { keyId, audience, write } = await readDestination(agent, letter);
    if (onlyToKey && !("publicKey" in audience && audience.publicKey === onlyToKey))
      throw new RecipientChangedError(`${to} has changed its key since its message was sent.`);
    const context = pins.length > 0 ? await writeContext(agent, pins, audience) : undefined;
    const contextRoot = context ? rootOf(encodeDocument(context)) : links.context;
    const envelope = await write(text, { ...links, history, context: contextRoot });
    const sealed = { envelope, root: rootOf(encodeDocument(envelope)), keyId, context };
    job.delivery = { slot: job.delivery.slot, sealed };
  }

  async function upload(): Promise<void> {
    await posting.assertSameKeys();
    const { context, envelope } = sealedPart(job.delivery);
    for (const document of context ? [context, envelope] : [envelope])
      await uploadBlob(network.blobs, encodeDocument(document));
    job.delivery = { ...job.delivery, uploaded: true };
  }

  async function chain(): Promise<void> {
    // The message is already sent, and an error would invite a duplicate. The next link will list it.
    const link = await chronicle?.extend(receiptOf(job.delivery), text).catch(() => null);
    job.delivery = { ...job.delivery, link };
  }

  const isChained = () => job.delivery.link !== undefined;
  return [
    {
      label: "Seal and sign",
      prompts: pins.length > 0 ? 2 * prompts : prompts,
      run: seal,
      isDone: has("sealed"),
    },
    { label: "Upload", prompts: 0, run: upload, isDone: has("uploaded") },
    { label: "Send the transaction", prompts, run: () => posting.send(), isDone: has("sentAt") },
    { label: "Confirm", prompts: 0, run: () => posting.confirm(), isDone: has("landed") },
    ...(chronicle ? [{ label: "Add it to the history", prompts, run: chain, isDone: isChained }] : []),
  ];
}

export function receiptOf(delivery: Delivery): Receipt {
  const { landed, link } = delivery;
  if (!landed) throw new Error("The message has not arrived yet.");
  return {
    envelope: sealedPart(delivery).envelope,
    root: landed.root,
    tx: landed.tx,
    link: link ?? undefined,
  };
}
