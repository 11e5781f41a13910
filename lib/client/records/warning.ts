import type { Position } from "@/lib/network/logs";

/** Irreparable damage from conflicting writes. It is derived from the chain, so every device sees it. */
export type RecordWarning = {
  name: string;
  /** The chain position of the later write. */
  position: Position;
  kind: "exposed" | "replaced";
  message: string;
};

export const warning = (
  name: string,
  position: Position,
  kind: RecordWarning["kind"],
  message: string,
): RecordWarning => ({ name, position, kind, message });

/** The warnings that arose after block `head`, at which a write was prepared. */
export const warningsSince = (warnings: RecordWarning[], head = Infinity): RecordWarning[] =>
  warnings.filter(({ position }) => position.block > head);

const EXCERPT_LENGTH = 300;

export const excerptOf = (text: string): string =>
  `“${text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text}”`;
