import { type Address, type Hex, zeroHash } from "viem";
import { namehash } from "viem/ens";
import { readTitle, sameAddress } from "./ens-names";
import { findFormerResolvers, readLinkedChanges, readLinks } from "./linked-records";
import { isRecent } from "./log-retention";
import { comparePositions } from "./logs";
import { lowerCase, readRecordChanges, readResolverSwitches } from "./name-events";
import type { Ledger } from "./network";
import type { NameEvent, Timeline } from "./record-timeline";

/** A name's timeline, read up to the block `through`. */
export type KnownTimeline = Timeline & { through: number };

type Name = { name: string; known: KnownTimeline | undefined };
type Draft = Timeline & { node: Hex };

const distinct = (resolvers: (Address | undefined)[]): Address[] => [
  ...new Set(resolvers.flatMap((resolver) => (resolver ? lowerCase(resolver) : []))),
];

const resolversOf = ({ events, firstResolver, v2Resolver }: Timeline): Address[] =>
  distinct([firstResolver, v2Resolver, ...events.map(({ resolver }) => resolver)]);

const isLink = ({ kind }: NameEvent): boolean => kind === "linked" || kind === "default-linked";

/**
 * Extends the names' timelines to `head`, with shared log queries. A cached timeline is returned as
 * `undefined` if the provider has pruned the logs that would continue it.
 */
export async function extendTimelines(
  ledger: Ledger,
  names: Name[],
  head: number,
): Promise<(KnownTimeline | undefined)[]> {
  const start = ledger.facts.fromBlock;
  const from = Math.min(...names.map(({ known }) => (known ? known.through + 1 : start)));
  const { drafts, since } = await readByNode(ledger, names, from, head);
  const linkedSince = await addLinkedRecords(ledger, drafts, since, head);
  const partial = ledger.retention.missing && !isRecent(ledger, { from: linkedSince, to: head });
  return drafts.map(({ node: _, events, complete, ...resolvers }, index) => {
    if (partial && names[index]?.known) return undefined;
    return {
      ...resolvers,
      events: events.sort(comparePositions),
      complete: complete && !partial,
      through: head,
    };
  });
}

/** Reads the events that are indexed by node. `since` is the first block read for resolver events. */
async function readByNode(
  ledger: Ledger,
  names: Name[],
  from: number,
  head: number,
): Promise<{ drafts: Draft[]; since: number }> {
  const start = ledger.facts.fromBlock;
  const nodes = names.map(({ name }) => namehash(name));
  const before = names.flatMap(({ known }) => (known ? resolversOf(known) : []));
  // Most names use the network's default resolver, so querying it up front saves a round trip.
  const likely = from === start ? ledger.facts.contracts.ensResolver : undefined;
  const changesOf = (resolvers: (Address | undefined)[], first: number) =>
    readRecordChanges(ledger, { resolvers: distinct(resolvers), nodes }, { from: first, to: head });
  const [switches, titles, recent] = await Promise.all([
    readResolverSwitches(ledger, nodes, { from, to: head }),
    Promise.all(names.map(({ name, known }) => (known ? undefined : readTitle(ledger, name)))),
    changesOf([...before, likely], from),
  ]);
  // A newly chosen resolver may have held records since long before the switch.
  const added = [
    ...titles.flatMap((title) => [title?.resolver, title?.kind === "v2" ? title.v1Resolver : undefined]),
    ...switches.map(({ resolver }) => resolver),
  ].filter((resolver) => resolver && !sameAddress(resolver, likely));
  const since = added.length > 0 ? start : from;
  const found = [
    ...switches,
    ...(added.length > 0 ? await changesOf([...before, likely, ...added], start) : recent),
  ];

  const drafts = names.map(({ name, known }, index): Draft => {
    const node = namehash(name);
    const kept =
      known?.events.filter(({ kind, block }) => block < (kind === "resolver" ? from : since)) ?? [];
    const events = [...kept, ...found.filter((event) => event.node === node)];
    if (known) return { ...known, node, events };
    const title = titles[index];
    const [v1, v2] = title?.kind === "v2" ? [title.v1Resolver, title.resolver] : [title?.resolver];
    const switched = events.some(({ kind }) => kind === "resolver");
    const firstResolver = v1 && !switched ? lowerCase(v1) : undefined;
    return { node, events, firstResolver, v2Resolver: v2 && lowerCase(v2), complete: start === 0 };
  });
  return { drafts, since };
}

/** Adds ENSv2 resolver events, which are indexed by record id. Returns the first block that it read. */
async function addLinkedRecords(
  ledger: Ledger,
  drafts: Draft[],
  since: number,
  head: number,
): Promise<number> {
  const start = ledger.facts.fromBlock;
  const v2Nodes = drafts.flatMap(({ node, v2Resolver }) => (v2Resolver && since === start ? node : []));
  const former = await findFormerResolvers(ledger, v2Nodes, { from: start, to: head });
  const candidatesOf = (draft: Draft) =>
    distinct([
      ...resolversOf(draft),
      ...former.map(({ node, resolver }) => (node === draft.node ? resolver : undefined)),
    ])
      // A resolver with events by node does not use record ids, so most names need no query here.
      .filter(
        (resolver) =>
          !sameAddress(resolver, ledger.facts.contracts.ensResolver) &&
          !draft.events.some((event) => event.kind === "set" && event.resolver === resolver && !event.record),
      );
  const resolvers = distinct(drafts.flatMap(candidatesOf));
  const nodes = drafts.map(({ node }) => node);
  const newLinks = await readLinks(ledger, { resolvers, nodes }, { from: since, to: head });
  const linksOf = drafts.map((draft) => {
    const candidates = candidatesOf(draft);
    const own = newLinks.filter(
      ({ node, resolver }) =>
        [draft.node, zeroHash].includes(node) && resolver && candidates.includes(resolver),
    );
    return [...draft.events.filter(isLink), ...own];
  });
  const from = newLinks.length > 0 ? start : since;
  const changes = await readLinkedChanges(ledger, linksOf.flat(), { from, to: head });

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
