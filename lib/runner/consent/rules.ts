import { isAddress } from "viem";
import { setSettingsField } from "@/lib/client/settings/changes";
import {
  type ConsentState,
  getPolicy,
  hasLeftBiome,
  isAccepted,
  type Settings,
} from "@/lib/client/settings/settings";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { endOfBlock } from "@/lib/network/ens/history/record-history";
import {
  acceptanceCovers,
  LATEST_POSITION,
  type OwnerPair,
  ownerPairAt,
} from "@/lib/network/ens/ownership/periods";
import { comparePositions } from "@/lib/network/rpc/logs";
import { sameJson } from "@/lib/protocol/canonical-json";
import { defineError } from "@/lib/protocol/errors";
import { parseName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { METADATA_COLLECTION } from "../state/collections";
import { readAgentOwnershipPair } from "./scopes";

/** Which senders a runner may answer. */
export type AdmissionRules = {
  policy: AgentPolicy;
  /** Whether the user has accepted or blocked the name, under any of its owners. */
  consentOf(name: string): ConsentState | undefined;
  /** Whether the user accepted the name under the owners in `relationship`. */
  acceptsOwner(name: string, relationship: OwnerPair): boolean;
  accepted?: string[];
};

/** A name from `--allow` or `--dm`. Without `owner`, it is pinned to its owner at first use. */
export type AllowedName = { name: string; owner?: string };

class AllowOptionError extends defineError("AllowOptionError", "INVALID_OPTION") {}

export function parseAllowedName(input: string): AllowedName {
  const [name = "", ...rest] = input.split("=");
  const owner = rest.join("=").trim().toLowerCase();
  if (rest.length > 0 && !isAddress(owner))
    throw new AllowOptionError(
      `--allow ${input}: "=" needs the address of the name's owner, as in ${name}=0x….`,
    );
  return { name: parseName(name), owner: owner || undefined };
}

type OwnerPins = NonNullable<Settings["allowedOwners"]>;

/**
 * Pins each allowed name to its owner at first use. The pins are also saved in the agent's settings, so they
 * apply to a runner with a different or new journal.
 */
export async function pinAllowedOwners(
  client: AgentClient,
  journal: SqliteStore,
  allowed: AllowedName[],
): Promise<OwnerPins> {
  const { agent, settings } = client;
  const stored = journal.get<OwnerPins>(METADATA_COLLECTION, "allowed owners");
  const names = allowed.flatMap(({ name, owner }) => (owner ? [] : name));
  const shared = names.length > 0 ? ((await client.readSettings()).allowedOwners ?? {}) : {};
  const pins = { ...shared, ...stored };
  // Version 0.1.0 stored no pins, and may have allowed these names since its first start, so pin as of then.
  const since = stored ? undefined : journal.get<number>(METADATA_COLLECTION, "since");
  for (const name of names.filter((each) => !Object.hasOwn(pins, each))) {
    const [own, contact] = await readAgentOwnershipPair(agent, name);
    const given = since === undefined ? LATEST_POSITION : endOfBlock(since);
    const existed = contact.published && comparePositions(contact.published, given) <= 0;
    pins[name] = existed ? ownerPairAt(own, contact, given).id : "";
  }
  journal.put(METADATA_COLLECTION, "allowed owners", pins);
  if (names.some((name) => shared[name] === undefined))
    await settings?.change({
      type: "default",
      edits: Object.entries(pins).map(([name, value]) => ({ path: ["allowedOwners", name], value })),
    });
  return pins;
}

/** Saves the names that a fleet file gives the agent, so that `mcp` can ask them too. */
export async function recordFleetNames(client: AgentClient, names: Required<AllowedName>[]): Promise<void> {
  const wanted = Object.fromEntries(names.map(({ name, owner }) => [name, owner]));
  const { fleetNames = {} } = await client.readSettings();
  if (!sameJson(wanted, fleetNames)) await client.settings?.change(setSettingsField(["fleetNames"], wanted));
}

/**
 * Fails closed: if the settings cannot be read, it rejects and messages wait. A block overrides `allowed`,
 * and a biome that the agent has left counts as blocked.
 */
export async function readAdmissionRules(
  client: AgentClient,
  { allowed, pins }: { allowed: AllowedName[]; pins: OwnerPins },
): Promise<AdmissionRules> {
  const settings = await client.readSettings();
  const consents = new Map([
    ...allowed.map(({ name }) => [name, "accepted"] as const),
    ...Object.entries(settings.peers),
  ]);
  for (const name of consents.keys()) if (hasLeftBiome(settings, name)) consents.delete(name);
  const allows = (name: string, relationship: OwnerPair) => (each: AllowedName) =>
    each.name === name &&
    (each.owner ? each.owner === relationship.owner : acceptanceCovers(pins[name], relationship));
  return {
    policy: getPolicy(settings),
    accepted: [...consents].flatMap(([name, consent]) => (consent === "accepted" ? name : [])),
    consentOf: (name) => (hasLeftBiome(settings, name) ? "blocked" : consents.get(name)),
    acceptsOwner: (name, relationship) =>
      isAccepted(settings, name, relationship) || allowed.some(allows(name, relationship)),
  };
}
