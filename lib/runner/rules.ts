import { isAddress } from "viem";
import { lookUp } from "@/lib/client/chain-reader";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import {
  fetchSettings,
  isAccepted,
  type Settings,
  type Standing,
  updateSettings,
} from "@/lib/client/settings";
import { comparePositions } from "@/lib/network/logs";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { isAcceptanceOf, NOW, type Relationship, relationshipAt } from "@/lib/network/ownership/tenures";
import { endOfBlock } from "@/lib/network/record-history";
import { parseName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Journal } from "./journal";

/** Whom a runner may answer. */
export type Rules = {
  policy: AgentPolicy;
  /** What has been decided about a name, under any of its owners. */
  standingOf(name: string): Standing | undefined;
  /** Whether the acceptance of a name is for these owners. */
  acceptsOwner(name: string, relationship: Relationship): boolean;
  accepted?: string[];
};

/** A name from `--allow` or `--dm`. Without `owner`, it means whoever owned the name when it was first given. */
export type Allowance = { name: string; owner?: string };

export function parseAllowance(typed: string): Allowance {
  const [name = "", ...rest] = typed.split("=");
  const owner = rest.join("=").trim().toLowerCase();
  if (rest.length > 0 && !isAddress(owner))
    throw new Error(`--allow ${typed}: after "=" comes the address of the name's owner, as in ${name}=0x….`);
  return { name: parseName(name), owner: owner || undefined };
}

type Pins = NonNullable<Settings["allowedOwners"]>;

/**
 * Ties each allowed name to its owner, the first time that it is given. The agent's settings keep that too, so it
 * holds for a runner with another journal, or with none.
 */
export async function pinAllowances(
  { agent, link }: Mailroom,
  journal: Journal,
  allowed: Allowance[],
): Promise<Pins> {
  const kept = journal.get<Pins>("facts", "allowed owners");
  const names = allowed.flatMap(({ name, owner }) => (owner ? [] : name));
  const shared = names.length > 0 ? ((await fetchSettings(link.session, agent)).allowedOwners ?? {}) : {};
  const pins = { ...shared, ...kept };
  // Version 0.1.0 kept no owners. Its runner may have been given these names ever since its first start.
  const since = kept ? undefined : journal.get<number>("facts", "since");
  for (const name of names.filter((each) => !Object.hasOwn(pins, each))) {
    const [own, peer] = await readBothOwnerships(await lookUp(agent.network), agent.identity.name, name);
    const given = since === undefined ? NOW : endOfBlock(since);
    const existed = peer.published && comparePositions(peer.published, given) <= 0;
    pins[name] = existed ? relationshipAt(own, peer, given).id : "";
  }
  journal.put("facts", "allowed owners", pins);
  if (names.some((name) => shared[name] === undefined))
    await updateSettings(link.session, agent, (settings) => ({
      ...settings,
      allowedOwners: { ...pins, ...settings.allowedOwners },
    }));
  return pins;
}

/** The rules as the console has them now, or else as they were last known. A block outranks `allowed`. */
export async function readRules(
  mailroom: Mailroom,
  journal: Journal,
  { allowed, pins }: { allowed: Allowance[]; pins: Pins },
): Promise<Rules> {
  const [policy, fetched] = await Promise.all([
    mailroom.policy(),
    fetchSettings(mailroom.link.session, mailroom.agent).catch(() => undefined),
  ]);
  function latest<T>(fact: string, value: Record<string, T> | undefined): Record<string, T> {
    const known = journal.get<Record<string, T>>("facts", fact) ?? {};
    if (fetched && JSON.stringify(value ?? {}) !== JSON.stringify(known))
      journal.put("facts", fact, value ?? {});
    return fetched ? (value ?? {}) : known;
  }
  const acceptedOwners = latest("accepted owners", fetched?.acceptedOwners);
  const peers = latest("standings", fetched?.peers);
  const standings = new Map([
    ...allowed.map(({ name }) => [name, "accepted"] as const),
    ...Object.entries(peers),
  ]);
  const allows = (name: string, relationship: Relationship) => (each: Allowance) =>
    each.name === name &&
    (each.owner ? each.owner === relationship.owner : isAcceptanceOf(pins[name], relationship));
  return {
    policy,
    accepted: [...standings].flatMap(([name, standing]) => (standing === "accepted" ? name : [])),
    standingOf: (name) => standings.get(name),
    acceptsOwner: (name, relationship) =>
      isAccepted({ peers, acceptedOwners }, name, relationship) || allowed.some(allows(name, relationship)),
  };
}
