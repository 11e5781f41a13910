import { assertMayWrite } from "@/lib/network/ens-setters";
import type { Signer } from "@/lib/network/signer";
import { hasMember } from "@/lib/protocol/biome";
import { RECORD } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { latestRevision } from "../biomes/crossings";
import { readBiomeHistory } from "../biomes/history";
import { editBiomeSteps } from "../biomes/steps";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { ConflictError } from "../pinned";
import { type JobContext, unqueued } from "../records/job-context";
import { NOTHING, type Prepared, Publication, reconcile, wroteLast } from "../records/publication";
import { warningsSince } from "../records/warning";
import { assertPublished } from "../send/destination";
import { promptsOf, type Step } from "../steps";
import { auditAnima, prepareAnima } from "./anima";
import { latestEdit } from "./crossings";
import { readAnimaVersions, readAnimusVersions, type TextVersion } from "./versions";

/** One agent's Anima or one biome's Animus, with the agent that reads or writes it. */
export type TextHome = {
  what: "Anima" | "Animus";
  name: string;
  author: Agent;
  versions(): Promise<TextVersion[]>;
};

export function animaOf(author: Agent): TextHome {
  const { identity, network } = author;
  const versions = async () => readAnimaVersions(await lookUp(network), identity);
  return { what: "Anima", name: identity.name, author, versions };
}

export function animusOf(author: Agent, name: string): TextHome {
  async function versions(): Promise<TextVersion[]> {
    const lookups = await lookUp(author.network);
    return readAnimusVersions(lookups, await readBiomeHistory(lookups, name), [author.identity]);
  }
  return { what: "Animus", name, author, versions };
}

/**
 * `basedOn` is the text that the edit started from: if the published text differs, a step throws
 * `ConflictError`. Texts are compared rather than roots, because re-sealing changes only the root.
 */
export function publishTextSteps(
  { what, name, author }: Omit<TextHome, "versions">,
  writer: Signer,
  text: string,
  basedOn?: string,
  job = unqueued(),
): Step[] {
  function assertNoConflict(versions: TextVersion[]): void {
    if (basedOn === undefined) return;
    const { text: published = "", unreadable } = latestEdit(versions);
    if (unreadable) throw new Error(`The published ${what} cannot be read yet. ${unreadable}`);
    if (![basedOn, text].includes(published))
      throw new ConflictError(`The ${what} of ${name} changed while you were editing.`);
  }
  if (what === "Anima") return animaSteps(author, writer, job, text, assertNoConflict);
  return editBiomeSteps(
    { owner: author, writer, name },
    job,
    "Seal and sign the Animus",
    async (history, lookups, { identity }) => {
      const { intended } = latestRevision(history);
      const leaver = job.state.leavers?.find((member) => hasMember(intended, member));
      if (leaver)
        throw new ConflictError(
          `${leaver} was not removed from ${name}, and could read this Animus, so it was not published.`,
        );
      assertNoConflict(await readAnimusVersions(lookups, history, [identity]));
      return { animus: text };
    },
  );
}

function animaSteps(
  author: Agent,
  writer: Signer,
  job: JobContext,
  text: string,
  assertNoConflict: (versions: TextVersion[]) => void,
): Step[] {
  const { network, identity, signer } = author;
  const { name } = identity;

  async function prepare(lookups: Lookups, edit?: string): Promise<Prepared> {
    const agent = await job.current(lookups, author);
    await Promise.all([
      assertPublished(agent, lookups),
      assertMayWrite(network, writer.address, name, RECORD.anima),
    ]);
    if (edit !== undefined) assertNoConflict(await readAnimaVersions(lookups, agent.identity));
    const values = await prepareAnima(agent, lookups, edit);
    return {
      updates: RECORD.anima in values ? [{ writer, update: { name, values } }] : [],
      reads: { records: [[name, RECORD.anima]], agents: [name] },
    };
  }

  async function check(): Promise<void> {
    await reconcile(network, job, async (lookups) =>
      (await wroteLast(lookups, job, name, [RECORD.anima])) ? prepare(lookups) : NOTHING,
    );
    const lookups = await lookUp(network);
    const { warnings } = await auditAnima(lookups, (await job.current(lookups, author)).identity);
    job.warnings = warningsSince(warnings, job.state.attempt?.head);
  }

  return [
    ...new Publication(network, job, (lookups) => prepare(lookups, text)).steps(
      { label: "Seal and sign the Anima", prompts: promptsOf(signer) },
      { label: "Publish it", prompts: promptsOf(writer) },
    ),
    { label: "Check for conflicting edits", prompts: 0, run: check },
  ];
}
