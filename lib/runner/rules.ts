import { isAddress } from "viem";
import { lookUp } from "@/lib/client/chain-reader";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import { hasLeft, isAccepted, policyOf, type Settings, type Standing } from "@/lib/client/settings/settings";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { comparePositions } from "@/lib/network/logs";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { isAcceptanceOf, NOW, type Relationship, relationshipAt } from "@/lib/network/ownership/tenures";
import { endOfBlock } from "@/lib/network/record-history";
import { parseName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";

/** Which senders a runner may answer. */
export type Rules = {
  policy: AgentPolicy;
  /** Whether the user has accepted or blocked the name, under any of its owners. */
  standingOf(name: string): Standing | undefined;
  /** Whether the user accepted the name under the owners in `relationship`. */
  acceptsOwner(name: string, relationship: Relationship): boolean;
  accepted?: string[];
};

/** A name from `--allow` or `--dm`. Without `owner`, it is pinned to its owner at first use. */
export type Allowance = { name: string; owner?: string };

export function parseAllowance(typed: string): Allowance {
  const [name = "", ...rest] = typed.split("=");
  const owner = rest.join("=").trim().toLowerCase();
  if (rest.length > 0 && !isAddress(owner))
    throw new Error(`--allow ${typed}: "=" needs the address of the name's owner, as in ${name}=0x….`);
  return { name: parseName(name), owner: owner || undefined };
}

type Pins = NonNullable<Settings["allowedOwners"]>;

/**
 * Pins each allowed name to its owner at first use. The pins are also saved in the agent's settings, so they
 * apply to a runner with a different or new journal.
 */
export async function pinAllowances(
  mailroom: Mailroom,
  journal: SqliteStore,
  allowed: Allowance[],
): Promise<Pins> {
  const { agent, settings } = mailroom;
  const kept = journal.get<Pins>("facts", "allowed owners");
  const names = allowed.flatMap(({ name, owner }) => (owner ? [] : name));
  const shared = names.length > 0 ? ((await mailroom.readSettings()).allowedOwners ?? {}) : {};
  const pins = { ...shared, ...kept };
  // Version 0.1.0 stored no pins, and may have allowed these names since its first start, so pin as of then.
  const since = kept ? undefined : journal.get<number>("facts", "since");
  for (const name of names.filter((each) => !Object.hasOwn(pins, each))) {
    const [own, peer] = await readBothOwnerships(await lookUp(agent.network), agent.identity.name, name);
    const given = since === undefined ? NOW : endOfBlock(since);
    const existed = peer.published && comparePositions(peer.published, given) <= 0;
    pins[name] = existed ? relationshipAt(own, peer, given).id : "";
  }
  journal.put("facts", "allowed owners", pins);
  if (names.some((name) => shared[name] === undefined))
    await settings?.change({
      type: "default",
      edits: Object.entries(pins).map(([name, value]) => ({ path: ["allowedOwners", name], value })),
    });
  return pins;
}

/**
 * Fails closed: if the settings cannot be read, it rejects and messages wait. A block overrides `allowed`,
 * and a biome that the agent has left counts as blocked.
 */
export async function readRules(
  mailroom: Mailroom,
  { allowed, pins }: { allowed: Allowance[]; pins: Pins },
): Promise<Rules> {
  const settings = await mailroom.readSettings();
  const standings = new Map([
    ...allowed.map(({ name }) => [name, "accepted"] as const),
    ...Object.entries(settings.peers),
  ]);
  for (const name of standings.keys()) if (hasLeft(settings, name)) standings.delete(name);
  const allows = (name: string, relationship: Relationship) => (each: Allowance) =>
    each.name === name &&
    (each.owner ? each.owner === relationship.owner : isAcceptanceOf(pins[name], relationship));
  return {
    policy: policyOf(settings),
    accepted: [...standings].flatMap(([name, standing]) => (standing === "accepted" ? name : [])),
    standingOf: (name) => (hasLeft(settings, name) ? "blocked" : standings.get(name)),
    acceptsOwner: (name, relationship) =>
      isAccepted(settings, name, relationship) || allowed.some(allows(name, relationship)),
  };
}
