// Applies the inbound guard to peers' responses. It only flags text, and never rewrites it.

import type { EndpointSettings } from "@/lib/a2a/endpoint";
import { flagInjectionsInParts, flagInjectionsInText } from "@/lib/a2a/guards/inbound";
import type { PeerAnswer } from "@/lib/a2a/outbound/answer";
import type { GuardFinding } from "@/lib/a2a/task/events";
import { type Discovery, formatFlagNotice } from "@/lib/api/peers";
import type { Database } from "../db/database";

export const flagInjectionsInPeerAnswer = ({ reply, note, artifacts }: PeerAnswer): GuardFinding[] =>
  flagInjectionsInParts([{ text: reply }, { text: note }, ...artifacts.flatMap(({ parts }) => parts)]);

export async function isInboundGuardOn(db: Database, endpointId: string): Promise<boolean> {
  const query = db.selectFrom("endpoints").select("settings").where("id", "=", endpointId);
  const row = await query.executeTakeFirst();
  const { inbound }: Partial<EndpointSettings> = JSON.parse(row?.settings ?? "{}");
  return inbound !== "off";
}

/** Adds a problem if the agent card, or an error that quotes the peer, looks like a prompt injection. */
export function flagInjectionsInDiscovery(found: Discovery): Discovery {
  const { card, problems } = found;
  const cardAndSkills = card ? [card, ...card.skills] : [];
  const described = cardAndSkills.flatMap(({ name, description }) => [name, description]);
  const texts = [...described, card?.version, ...problems.map(({ text }) => text)];
  const flags = flagInjectionsInText(texts.join("\n"));
  if (flags.length === 0) return found;
  return { ...found, problems: [...problems, { text: formatFlagNotice(flags), blocks: false }] };
}
