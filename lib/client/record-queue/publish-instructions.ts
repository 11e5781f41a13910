import { assertMayWriteRecords } from "@/lib/network/ens/write-records";
import type { Signer } from "@/lib/network/rpc/signer";
import { hasMember } from "@/lib/protocol/biome";
import { UnreadableDocumentError } from "@/lib/protocol/errors";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { editBiomeSteps } from "../biome-admin/steps";
import { latestBiomeRevision } from "../biomes/conflicts";
import { readBiomeHistory } from "../biomes/history";
import { getPinnedReader } from "../chain/chain-reader";
import type { PinnedReader } from "../chain/pinned-reader";
import { ConflictError } from "../chain/record-versions";
import { assertKeysPublished } from "../identity/published-keys";
import { auditAnima, prepareAnima } from "../instructions/anima";
import { latestInstructionsEdit } from "../instructions/conflicts";
import { type InstructionsVersion, readAnimaVersions, readAnimusVersions } from "../instructions/versions";
import { createUnqueuedJob, type RecordJobContext } from "../records/job-context";
import {
  isLastWriter,
  NO_UPDATES,
  type PreparedUpdates,
  publishRepairs,
  RecordPublisher,
} from "../records/publisher";
import { warningsSince } from "../records/warning";
import type { Step } from "../steps";

/** One agent's Anima or one biome's Animus, with the agent that reads or writes it. */
export type InstructionsTarget = {
  what: "Anima" | "Animus";
  name: string;
  author: Agent;
  versions(): Promise<InstructionsVersion[]>;
};

export function animaTarget(author: Agent): InstructionsTarget {
  const { identity, network } = author;
  const versions = async () => readAnimaVersions(await getPinnedReader(network), identity);
  return { what: "Anima", name: identity.name, author, versions };
}

export function animusTarget(author: Agent, name: string): InstructionsTarget {
  async function versions(): Promise<InstructionsVersion[]> {
    const reader = await getPinnedReader(author.network);
    return readAnimusVersions(reader, await readBiomeHistory(reader, name), [author.identity]);
  }
  return { what: "Animus", name, author, versions };
}

/**
 * `basedOn` is the text that the edit started from: if the published text differs, a step throws
 * `ConflictError`. Texts are compared rather than roots, because re-sealing changes only the root.
 */
export function publishInstructionsSteps(
  { what, name, author }: Omit<InstructionsTarget, "versions">,
  writer: Signer,
  text: string,
  basedOn?: string,
  job = createUnqueuedJob(),
): Step[] {
  function assertNoConflict(versions: InstructionsVersion[]): void {
    if (basedOn === undefined) return;
    const { text: published = "", unreadable } = latestInstructionsEdit(versions);
    if (unreadable)
      throw new UnreadableDocumentError(`The published ${what} cannot be read yet. ${unreadable}`);
    if (![basedOn, text].includes(published))
      throw new ConflictError(`The ${what} of ${name} changed while you were editing.`);
  }
  if (what === "Anima") return animaSteps(author, writer, job, text, assertNoConflict);
  const admin = { owner: author, writer, name };
  return editBiomeSteps(admin, job, "Seal and sign the Animus", async (history, reader, { identity }) => {
    const { intended } = latestBiomeRevision(history);
    const unremovedMember = job.state.leavers?.find((member) => hasMember(intended, member));
    if (unremovedMember)
      throw new ConflictError(
        `${unremovedMember} was not removed from ${name}, and could read this Animus, so it was not published.`,
      );
    assertNoConflict(await readAnimusVersions(reader, history, [identity]));
    return { animus: text };
  });
}

function animaSteps(
  author: Agent,
  writer: Signer,
  job: RecordJobContext,
  text: string,
  assertNoConflict: (versions: InstructionsVersion[]) => void,
): Step[] {
  const { network, identity, signer } = author;
  const { name } = identity;

  async function prepare(reader: PinnedReader, edit?: string): Promise<PreparedUpdates> {
    const agent = await job.current(reader, author);
    await Promise.all([
      assertKeysPublished(agent, reader),
      assertMayWriteRecords(network, writer.address, name, RECORD_KEY.anima),
    ]);
    if (edit !== undefined) assertNoConflict(await readAnimaVersions(reader, agent.identity));
    const values = await prepareAnima(agent, reader, edit);
    return {
      updates: RECORD_KEY.anima in values ? [{ writer, update: { name, values } }] : [],
      reads: { records: [[name, RECORD_KEY.anima]], agents: [name] },
    };
  }

  async function repairConflicts(): Promise<void> {
    await publishRepairs(network, job, async (reader) =>
      (await isLastWriter(reader, job, name, [RECORD_KEY.anima])) ? prepare(reader) : NO_UPDATES,
    );
    const reader = await getPinnedReader(network);
    const { warnings } = await auditAnima(reader, (await job.current(reader, author)).identity);
    job.warnings = warningsSince(warnings, job.state.attempt?.head);
  }

  const publisher = new RecordPublisher(network, job, (reader) => prepare(reader, text));
  return [
    ...publisher.steps("Seal and sign the Anima", signer, writer),
    { label: "Check for conflicting edits", prompts: 0, run: repairConflicts },
  ];
}
