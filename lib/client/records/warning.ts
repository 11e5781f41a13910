import type { Position } from "@/lib/network/logs";

/** What crossed writes did that no repair can undo. It is worked out from the chain, so every device finds it. */
export type RecordWarning = {
  /** The biome or the agent. */
  name: string;
  /** Where the later write landed. */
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

/** Those that came about after a write was prepared at the block `head`. */
export const warningsSince = (warnings: RecordWarning[], head = Infinity): RecordWarning[] =>
  warnings.filter(({ position }) => position.block > head);

const EXCERPT_LENGTH = 300;

export const excerptOf = (text: string): string =>
  `“${text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text}”`;
