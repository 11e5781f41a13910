import { PRIVACY_NOTICE } from "@/lib/a2a/task/prompt";
import { markdownOf } from "@/lib/client/requests/body";
import type { Answer, TrackedRequest } from "@/lib/client/requests/track-requests";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BiomeDocument } from "@/lib/protocol/biome";

/** What a lead is given in `quorum` mode. */
export type Gathered = { answers: Answer[]; absent: string[] };

const TASKS = {
  member: "Answer it by yourself. The team's lead gathers the answers.",
  quorum: "You lead the team. Write its one result from the members' answers, which follow the question.",
  delegate: "You lead the team. Ask the members that you need with ask_agent, and then write its one result.",
};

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
  return [`[${heading.filter(Boolean).join(" ")}]`, notice, markdownOf(message)].filter(Boolean).join("\n\n");
}

/** One JSON object a line, so that an answer cannot pass for another member's. */
export function formatGathered({ answers, absent }: Gathered): string {
  const lines = answers.map(({ message, markdown }) =>
    JSON.stringify({ from: message.envelope.from, answer: markdown }),
  );
  const missing = absent.length > 0 ? `\n\n[Absent, with no answer: ${absent.join(", ")}.]` : "";
  return `[The members' answers:]\n${lines.join("\n")}${missing}`;
}
