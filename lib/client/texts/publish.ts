import { uploadBlob } from "@/lib/network/blobs";
import { assertMayWrite } from "@/lib/network/ens-setters";
import type { Signer } from "@/lib/network/signer";
import { writeAnima } from "@/lib/protocol/anima";
import { writeAnimus } from "@/lib/protocol/animus";
import { encodeDocument } from "@/lib/protocol/document";
import { RECORD } from "@/lib/protocol/records";
import { type Agent, authorOf } from "../agent";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { currentKey } from "../biomes/keys";
import { lookUp } from "../chain-reader";
import { ConflictError } from "../pinned";
import { publishRecords } from "../publish";
import { assertPublished } from "../send/destination";
import { promptsOf, type Step } from "../steps";
import { readAnimaVersions, readAnimusVersions, type TextVersion, textOf } from "./versions";

/** Where an Anima or an Animus lives, and how it is read and sealed. */
export type TextHome = {
  what: "Anima" | "Animus";
  name: string;
  record: string;
  author: Agent;
  versions(): Promise<TextVersion[]>;
  /** Under the key that is current at this moment, which `keyId` stands for. */
  sealer(): Promise<{ keyId: string; seal(text: string): Promise<object> }>;
};

export function animaOf(author: Agent): TextHome {
  const { identity, network } = author;
  return {
    ...{ what: "Anima", name: identity.name, record: RECORD.anima, author },
    versions: async () => readAnimaVersions(await lookUp(network), identity),
    sealer: async () => ({
      keyId: identity.keys.publicKey,
      seal: (text) => writeAnima(authorOf(author), text),
    }),
  };
}

export function animusOf(author: Agent, name: string): TextHome {
  const { identity, network } = author;
  return {
    ...{ what: "Animus", name, record: RECORD.animus, author },
    async versions() {
      const lookups = await lookUp(network);
      return readAnimusVersions(lookups, await readBiomeHistory(lookups, name), [identity]);
    },
    async sealer() {
      const current = currentVersion(await readBiomeHistory(await lookUp(network), name));
      const { ownerEns } = current.document;
      if (ownerEns !== identity.name)
        throw new Error(`Only ${ownerEns}, its owner, can write the Animus of ${name}.`);
      const key = currentKey(current, identity);
      return {
        keyId: current.root,
        seal: (text) => writeAnimus(authorOf(author), { biomeName: name, key, text }),
      };
    },
  };
}

/**
 * With `basedOn`, the text that the edit started from, it stops with a `ConflictError` if the published
 * text is another by now. Texts are compared and not roots, because a new key changes only the root.
 */
export function publishTextSteps(home: TextHome, writer: Signer, text: string, basedOn?: string): Step[] {
  const { what, name, record, author } = home;
  const { network } = author;
  let stored: { root: string; keyId: string } | undefined;
  let reported = false;

  const differs = (version: TextVersion | undefined) =>
    basedOn !== undefined && ![basedOn, text].includes(textOf(version) ?? "");

  async function store(): Promise<void> {
    const [{ keyId, seal }, versions] = await Promise.all([
      home.sealer(),
      home.versions(),
      assertPublished(author),
      assertMayWrite(network, writer.address, name, record),
    ]);
    const last = versions.at(-1);
    if (basedOn !== undefined && last?.state === "pending")
      throw new Error(`The published ${what} cannot be read yet. ${last.detail}`);
    if (differs(last)) throw new ConflictError(`The ${what} of ${name} changed while you were editing.`);
    if (stored?.keyId !== keyId)
      stored = { keyId, root: await uploadBlob(network.blobs, encodeDocument(await seal(text))) };
  }

  async function publish(): Promise<void> {
    // Once more, since a prompt or a failure may have come in between.
    await store();
    await publishRecords(network, writer, name, { [record]: stored?.root ?? "" });
  }

  async function checkReplaced(): Promise<void> {
    const versions = await home.versions();
    const ours = versions.findLastIndex(({ root }) => root === stored?.root);
    if (reported || ours < 1 || !differs(versions[ours - 1])) return;
    reported = true;
    throw new ConflictError(
      `Yours is published, but it replaced a version that arrived while your wallet was open. That one is in the list of versions.`,
    );
  }

  return [
    { label: `Seal and sign the ${what}`, prompts: promptsOf(author.signer), run: store },
    { label: "Publish it", prompts: promptsOf(writer), run: publish },
    { label: "Check what it replaced", prompts: 0, run: checkReplaced },
  ];
}
