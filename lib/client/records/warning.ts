import type { ChainPosition } from "@/lib/network/rpc/logs";

/** Irreparable damage from conflicting writes. It is derived from the chain, so every device sees it. */
export type RecordWarning = {
  name: string;
  /** The chain position of the later write. */
  position: ChainPosition;
  kind: "exposed" | "replaced";
  message: string;
};

/** The warnings that arose after block `head`, at which a write was prepared. */
export const warningsSince = (warnings: RecordWarning[], head = Infinity): RecordWarning[] =>
  warnings.filter(({ position }) => position.block > head);
