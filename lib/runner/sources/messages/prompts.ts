import { PRIVACY_NOTICE } from "@/lib/a2a/task/prompt";
import { filesOf, markdownOf } from "@/lib/client/requests/body";
import type { Answer, TrackedRequest } from "@/lib/client/requests/track-requests";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { describeFile } from "@/lib/protocol/file";

/** What a lead is given in `quorum` mode. */
export type Gathered = { answers: Answer[]; absent: string[] };

const TASKS = {
  member: "Answer it by yourself. The team's lead gathers the answers.",
  quorum: "You lead the team. Write its one result from the members' answers, which follow the question.",
  delegate: "You lead the team. Ask the members that you need with ask_agent, and then write its one result.",
};

export const withFileLines = (message: InboxMessage): string =>
  [markdownOf(message), filesOf(message).map(describeFile).join("\n")].filter(Boolean).join("\n\n");

/** A message's text, under a line that says where it is from. `request` is set if it is one. */
export function promptOf(message: InboxMessage, request?: TrackedRequest, biome?: BiomeDocument): string {
  const {
    reader,
    envelope: { from },
  } = message;
  const { round, body } = request ?? {};
  const heading = round
    ? [
        `A question from ${from} to the team ${message.biome}.`,
        biome?.goal && `The team's goal: ${JSON.stringify(biome.goal)}.`,
        biome && `Its members: ${biome.members.map(({ ens }) => ens).join(", ")}.`,
        TASKS[round.team.lead === reader ? round.team.mode : "member"],
      ]
    : [message.biome ? `A post by ${from} in the biome ${message.biome}.` : `A sealed message from ${from}.`];
  const notice = body?.reach && PRIVACY_NOTICE;
  return [`[${heading.filter(Boolean).join(" ")}]`, notice, withFileLines(message)]
    .filter(Boolean)
    .join("\n\n");
}

/** One JSON object a line, so that an answer cannot pass for another member's. */
export function formatGathered({ answers, absent }: Gathered): string {
  const lines = answers.map(({ message, markdown }) => {
    const files = filesOf(message).map(({ name }) => name);
    return JSON.stringify({
      from: message.envelope.from,
      answer: markdown,
      files: files.length > 0 ? files : undefined,
    });
  });
  const missing = absent.length > 0 ? `\n\n[Absent, with no answer: ${absent.join(", ")}.]` : "";
  return `[The members' answers:]\n${lines.join("\n")}${missing}`;
}
