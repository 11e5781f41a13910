// Applies the inbound guard to peers' responses. It only flags text, and never rewrites it.

import type { EndpointSettings } from "@/lib/a2a/endpoint";
import { flagInjectionsInParts, flagInjectionsInText } from "@/lib/a2a/guards/inbound";
import type { PeerAnswer } from "@/lib/a2a/outbound/answer";
import type { GuardFinding } from "@/lib/a2a/task/events";
import { type Discovery, formatFlagNotice } from "@/lib/api/peers";
import type { Database } from "../db/database";

export const flagPeerAnswer = ({ reply, note, artifacts }: PeerAnswer): GuardFinding[] =>
  flagInjectionsInParts([{ text: reply }, { text: note }, ...artifacts.flatMap(({ parts }) => parts)]);

export async function isInboundGuardOn(db: Database, endpointId: string): Promise<boolean> {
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
  const flags = flagInjectionsInText(
    [...described, card?.version, ...problems.map(({ text }) => text)].join("\n"),
  );
  return flags.length > 0
    ? { ...found, problems: [...problems, { text: formatFlagNotice(flags), blocks: false }] }
    : found;
}
