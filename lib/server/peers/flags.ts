// Applies the inbound guard to peers' responses. It only flags text, and never rewrites it.
import type { Answer } from "@/lib/a2a/calling/answer";
import { flagParts, flagText } from "@/lib/a2a/guards/inbound";
import type { EndpointSettings } from "@/lib/a2a/model/endpoint";
import type { Finding } from "@/lib/a2a/model/events";
import { type Discovery, flagNotice } from "@/lib/a2a/model/peers";
import type { Database } from "../database";

export const flagAnswer = ({ reply, note, artifacts }: Answer): Finding[] =>
  flagParts([{ text: reply }, { text: note }, ...artifacts.flatMap(({ parts }) => parts)]);

export async function isGuardOn(db: Database, endpointId: string): Promise<boolean> {
  const row = await db
    .selectFrom("endpoints")
    .select("settings")
    .where("id", "=", endpointId)
    .executeTakeFirst();
  const { inbound }: Partial<EndpointSettings> = JSON.parse(row?.settings ?? "{}");
  return inbound !== "off";
}

/** Adds a problem if the agent card, or an error that quotes the peer, looks like a prompt injection. */
export function flagDiscovery(found: Discovery): Discovery {
  const { card, problems } = found;
  const described = card
    ? [card, ...card.skills].flatMap(({ name, description }) => [name, description])
    : [];
  const flags = flagText([...described, card?.version, ...problems.map(({ text }) => text)].join("\n"));
  return flags.length > 0
    ? { ...found, problems: [...problems, { text: flagNotice(flags), blocks: false }] }
    : found;
}
