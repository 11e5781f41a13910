import type { StoredTaskEvent } from "./events";

/** What the guards have changed in a task, over all its turns. */
export type GuardReport = {
  /** How many passages were filtered out of the caller's messages. */
  filtered: number;
  /** The kinds of secret that were taken out of the answer, or of a task that this agent sent. */
  redacted: string[];
  /** The names of the files that were withheld. */
  withheld: string[];
  /** The changes were made to a task that this agent sent, not to an answer. */
  outbound: boolean;
};

export const EMPTY_GUARD_REPORT: GuardReport = { filtered: 0, redacted: [], withheld: [], outbound: false };

const union = (known: string[], more: string[] = []): string[] => [...new Set([...known, ...more])];

/** Skips progress notes, which show their own guard marks and are not part of the answer. */
export function addToGuardReport(report: GuardReport, event: StoredTaskEvent): GuardReport {
  if (event.type === "message" && event.filtered) {
    const removed = (event.findings ?? []).filter(({ kept }) => !kept);
    return { ...report, filtered: report.filtered + removed.length };
  }
  if (event.type === "progress" || !("redacted" in event || "withheld" in event)) return report;
  return {
    ...report,
    redacted: union(report.redacted, event.redacted),
    withheld: union(report.withheld, event.withheld),
    outbound: event.type === "message",
  };
}

/** Tells the caller, or an outbound task's sender, what the guards changed. It is "" if nothing changed. */
export function formatGuardNotice({ filtered, redacted, withheld, outbound }: GuardReport): string {
  const subject = outbound ? "the task before it was sent" : "this answer";
  const sentences = [
    filtered > 0 &&
      `The agent's guard filtered ${filtered === 1 ? "a passage" : `${filtered} passages`} out of your message, as an attempt to override its instructions.`,
    redacted.length > 0 && `The agent's guard redacted ${subject} (${redacted.join(", ")}).`,
    withheld.length > 0 && `The agent's guard withheld ${withheld.join(", ")}, since a credential is in it.`,
    redacted.length + withheld.length > 0 &&
      (outbound
        ? "The original can be sent from the task's page."
        : "The agent's owner can release the original."),
  ].filter(Boolean);
  return sentences.length > 0 ? `[${sentences.join(" ")}]` : "";
}
