// Whom an agent may ask, and by which channel.
import type { Peer } from "@/lib/api/peers";
import type { Identity } from "@/lib/client/agent";
import { lastValidBiomeDocument } from "@/lib/client/biomes/history";
import type { Inbox } from "@/lib/client/sync/inbox";
import { type BiomeDocument, hasMember } from "@/lib/protocol/biome";
import { defineError } from "@/lib/protocol/errors";
import { tryNormalizeName } from "@/lib/protocol/names";
import { assertMayForward, type PolicyChannel } from "@/lib/protocol/permissions";
import type { AdmissionRules } from "../consent/rules";

export class AskRefusedError extends defineError("AskRefusedError", "ASK_REFUSED") {}

/** `feed` asks a member of the turn's own biome there, so that no text leaves the biome. */
export type Route = { to: string } & ({ via: "feed"; biome: string } | { via: "inbox" | "team" | "a2a" });

/** What the choice of a route depends on. Without `turn`, the key's holder is asking. */
export type RoutingContext = {
  self: string;
  rules: Pick<AdmissionRules, "policy" | "consentOf">;
  /** The biomes that the agent is a member of, by name. */
  biomes: Map<string, BiomeDocument>;
  peers: Peer[];
  turn?: { from?: string; biome?: string; reach?: string[]; depth?: number; teams?: string[] };
};

export function readMemberBiomes(inbox: Inbox, identity: Identity): Map<string, BiomeDocument> {
  return new Map(
    inbox.biomes.namesFor([identity]).flatMap((name) => {
      const document = lastValidBiomeDocument(inbox.biomes.history(name));
      return document && hasMember(document, identity.name) ? [[name, document] as const] : [];
    }),
  );
}

/** Throws unless the agent's consent, its policy and an outside caller's reach all allow the question. */
export function chooseRoute(typed: string, context: RoutingContext): Route {
  const wanted = typed.trim().replace(/^@/, "");
  const route = findRoute(wanted, context);
  const { reach } = context.turn ?? {};
  const opened = [route?.to.toLowerCase(), route?.via === "feed" && route.biome];
  // An outside caller gets the same refusal for every name, so that it cannot tell which ones the agent knows.
  if (reach && !reach.some((name) => opened.includes(name.toLowerCase())))
    throw new AskRefusedError(
      `This turn is for an outside caller, and the agent's owner has not opened ${wanted} to that caller.`,
    );
  if (!route)
    throw new AskRefusedError(
      `${wanted} is not a name that ${context.self} has accepted, or one of its A2A peers.`,
    );
  if (route.to === context.self) throw new AskRefusedError("An agent cannot ask itself.");
  assertMayCross(route, context);
  return route;
}

function findRoute(wanted: string, { self, rules, biomes, peers, turn }: RoutingContext): Route | undefined {
  const to = tryNormalizeName(wanted) ?? "";
  const consent = rules.consentOf(to);
  if (consent === "blocked") return undefined;
  const here = biomes.get(turn?.biome ?? "");
  if (here && hasMember(here, to)) return { via: "feed", to, biome: here.name };
  if (consent === "accepted" || to === self) return { via: biomes.has(to) ? "team" : "inbox", to };
  const peer = peers.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  return peer && { via: "a2a", to: peer.name };
}

/** A question may repeat what its turn was told, and its answer may end up in the turn's reply. */
function assertMayCross({ via, to }: Route, { rules: { policy }, biomes, turn }: RoutingContext): void {
  if (!turn || via === "feed" || turn.biome === to) return;
  const target: PolicyChannel = via === "team" ? { kind: "biome", name: to } : { kind: "public", peer: to };
  const team = biomes.get(to);
  // A member may read the feed anyway, but one that asks from within a turn may be asking for someone else.
  const isForMember = team && turn.from && !turn.reach && !turn.depth && hasMember(team, turn.from);
  if (!turn.biome && (!team || isForMember)) return;
  const source: PolicyChannel = turn.biome
    ? { kind: "biome", name: turn.biome }
    : { kind: "public", peer: turn.from };
  assertMayForward(policy, source, target);
  assertMayForward(policy, target, source);
}
