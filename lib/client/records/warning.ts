import type { ChainPosition } from "@/lib/network/rpc/logs";

/** Irreparable damage from conflicting writes. It is derived from the chain, so every device sees it. */
export type RecordWarning = {
  name: string;
  /** The chain position of the later write. */
  position: ChainPosition;
  kind: "exposed" | "replaced";
  message: string;
};

export const createRecordWarning = (
  name: string,
  position: ChainPosition,
  kind: RecordWarning["kind"],
  message: string,
): RecordWarning => ({ name, position, kind, message });

/** The warnings that arose after block `head`, at which a write was prepared. */
export const warningsSince = (warnings: RecordWarning[], head = Infinity): RecordWarning[] =>
  warnings.filter(({ position }) => position.block > head);

const MAX_EXCERPT_LENGTH = 300;

export const quoteExcerpt = (text: string): string =>
  `“${text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text}”`;
