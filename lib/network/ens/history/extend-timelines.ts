import { type Address, type Hex, zeroHash } from "viem";
import { namehash } from "@/lib/protocol/namehash";
import type { ChainClient } from "../../network";
import { isRecentRange } from "../../provider/log-retention";
import { comparePositions } from "../../rpc/logs";
import { readRegistration, sameAddress } from "../names";
import { findFormerResolvers, readLinkedRecordEvents, readRecordLinks } from "./linked-records";
import { lowerCaseAddress, readRecordEvents, readResolverSwitches } from "./name-events";
import type { NameEvent, NameTimeline } from "./timeline";

/** A name's timeline, read up to the block `through`. */
export type CachedTimeline = NameTimeline & { through: number };

type TimelineRequest = { name: string; known: CachedTimeline | undefined };
type DraftTimeline = NameTimeline & { node: Hex };

const uniqueAddresses = (resolvers: (Address | undefined)[]): Address[] => [
  ...new Set(resolvers.flatMap((resolver) => (resolver ? lowerCaseAddress(resolver) : []))),
];

const resolversOf = ({ events, firstResolver, v2Resolver }: NameTimeline): Address[] =>
  uniqueAddresses([firstResolver, v2Resolver, ...events.map(({ resolver }) => resolver)]);

const isLink = ({ kind }: NameEvent): boolean => kind === "linked" || kind === "default-linked";

/**
 * Extends the names' timelines to `head`, with shared log queries. A cached timeline is returned as
 * `undefined` if the provider has pruned the logs that would continue it.
 */
export async function extendTimelines(
  chain: ChainClient,
  names: TimelineRequest[],
  head: number,
): Promise<(CachedTimeline | undefined)[]> {
  const start = chain.config.fromBlock;
  const from = Math.min(...names.map(({ known }) => (known ? known.through + 1 : start)));
  const { drafts, since } = await readNodeEvents(chain, names, from, head);
  const linkedSince = await addLinkedRecords(chain, drafts, since, head);
  const partial = chain.retention.missing && !isRecentRange(chain, { from: linkedSince, to: head });
  return drafts.map(({ node: _, events, complete, ...resolvers }, index) => {
    const known = names[index]?.known;
    if (partial && known) return undefined;
    events.sort(comparePositions);
    // What is derived from the events is kept for as long as they are the same array.
    const isSame =
      known?.events.length === events.length && events.every((each, at) => each === known.events[at]);
    return {
      ...resolvers,
      events: isSame ? known.events : events,
      complete: complete && !partial,
      through: head,
    };
  });
}

/** Reads the events that are indexed by node. `since` is the first block read for resolver events. */
async function readNodeEvents(
  chain: ChainClient,
  names: TimelineRequest[],
  from: number,
  head: number,
): Promise<{ drafts: DraftTimeline[]; since: number }> {
  const start = chain.config.fromBlock;
  const nodes = names.map(({ name }) => namehash(name));
  const knownResolvers = names.flatMap(({ known }) => (known ? resolversOf(known) : []));
  // Most names use the network's default resolver, so querying it up front saves a round trip.
  const defaultResolver = from === start ? chain.config.contracts.ensResolver : undefined;
  const changesOf = (resolvers: (Address | undefined)[], first: number) =>
    readRecordEvents(chain, { resolvers: uniqueAddresses(resolvers), nodes }, { from: first, to: head });
  const [switches, registrations, recent] = await Promise.all([
    readResolverSwitches(chain, nodes, { from, to: head }),
    Promise.all(names.map(({ name, known }) => (known ? undefined : readRegistration(chain, name)))),
    changesOf([...knownResolvers, defaultResolver], from),
  ]);
  // A newly chosen resolver may have held records since long before the switch.
  const added = [
    ...registrations.flatMap((registration) => [
      registration?.resolver,
      registration?.kind === "v2" ? registration.v1Resolver : undefined,
    ]),
    ...switches.map(({ resolver }) => resolver),
  ].filter((resolver) => resolver && !sameAddress(resolver, defaultResolver));
  const since = added.length > 0 ? start : from;
  const found = [
    ...switches,
    ...(added.length > 0 ? await changesOf([...knownResolvers, defaultResolver, ...added], start) : recent),
  ];

  const drafts = names.map(({ name, known }, index): DraftTimeline => {
    const node = namehash(name);
    const kept =
      known?.events.filter(({ kind, block }) => block < (kind === "resolver" ? from : since)) ?? [];
    const events = [...kept, ...found.filter((event) => event.node === node)];
    if (known) return { ...known, node, events };
    const registration = registrations[index];
    const v2 = registration?.kind === "v2" ? registration.resolver : undefined;
    const v1 = registration?.kind === "v2" ? registration.v1Resolver : registration?.resolver;
    const switched = events.some(({ kind }) => kind === "resolver");
    const firstResolver = v1 && !switched ? lowerCaseAddress(v1) : undefined;
    return { node, events, firstResolver, v2Resolver: v2 && lowerCaseAddress(v2), complete: start === 0 };
  });
  return { drafts, since };
}

/** Adds ENSv2 resolver events, which are indexed by record id. Returns the first block that it read. */
async function addLinkedRecords(
  chain: ChainClient,
  drafts: DraftTimeline[],
  since: number,
  head: number,
): Promise<number> {
  const start = chain.config.fromBlock;
  const v2Nodes = drafts.flatMap(({ node, v2Resolver }) => (v2Resolver && since === start ? node : []));
  const former = await findFormerResolvers(chain, v2Nodes, { from: start, to: head });
  const candidatesOf = (draft: DraftTimeline) =>
    uniqueAddresses([
      ...resolversOf(draft),
      ...former.map(({ node, resolver }) => (node === draft.node ? resolver : undefined)),
    ])
      // A resolver with events by node does not use record ids, so most names need no query here.
      .filter(
        (resolver) =>
          !sameAddress(resolver, chain.config.contracts.ensResolver) &&
          !draft.events.some((event) => event.kind === "set" && event.resolver === resolver && !event.record),
      );
  const resolvers = uniqueAddresses(drafts.flatMap(candidatesOf));
  const nodes = drafts.map(({ node }) => node);
  const newLinks = await readRecordLinks(chain, { resolvers, nodes }, { from: since, to: head });
  const linksOf = drafts.map((draft) => {
    const candidates = candidatesOf(draft);
    const draftLinks = newLinks.filter(
      ({ node, resolver }) =>
        [draft.node, zeroHash].includes(node) && resolver && candidates.includes(resolver),
    );
    return [...draft.events.filter(isLink), ...draftLinks];
  });
  const from = newLinks.length > 0 ? start : since;
  const changes = await readLinkedRecordEvents(chain, linksOf.flat(), { from, to: head });

  const recordOf = (event: NameEvent) =>
    "record" in event ? `${event.resolver} ${event.record}` : undefined;
  for (const [index, draft] of drafts.entries()) {
    const links = linksOf[index] ?? [];
    const records = new Set(links.map(recordOf));
    const kept = draft.events.filter((event) => !isLink(event) && !(recordOf(event) && event.block >= from));
    draft.events = [...kept, ...links, ...changes.filter((event) => records.has(recordOf(event)))];
  }
  return from;
}
