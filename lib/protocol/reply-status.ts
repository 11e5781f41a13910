// A sealed message has no status field, so a reply that is not an answer says so in its text. A sender can
// steer what a program writes, so neither an answer nor a failure's reason may be able to imitate that text.

/** How a turn ended, as far as its reply's text shows. */
type ReplyStatus = { state: "completed" | "failed" | "rejected"; text?: string; reason?: string };

export const LOOP_PAUSE_SECONDS = 600;

export const LOOP_LIMIT_NOTICE =
  "[This exchange has reached its limit, so that two programs cannot answer each other for good. " +
  "To go on, write a new message in ten minutes.]";

export const STOPPED_REASON = "The agent's owner stopped it.";

const SUFFIX_START = "[This turn ";

/** The last paragraph of a reply whose turn did not complete. */
export function formatFailureSuffix(state: string, reason: string): string {
  const how = state === "rejected" ? "was rejected" : "failed";
  return `${SUFFIX_START}${how}. ${reason.replaceAll(SUFFIX_START, "(This turn ")}]`;
}

/** Adds a newline to an answer that reads like a failure or the loop notice, which never end in one. */
export const escapeStatusLookalike = (answer: string): string =>
  parseTurnResult(answer).state === "completed" ? answer : `${answer}\n`;

/** Recovers a turn's result from the text of a runner's reply. */
export function parseTurnResult(reply: string): ReplyStatus {
  if (reply === LOOP_LIMIT_NOTICE) return { state: "failed", reason: reply.slice(1, -1) };
  const at = `\n\n${reply}`.lastIndexOf(`\n\n${SUFFIX_START}`);
  const [, how, reason] = /^\[This turn (failed|was rejected)\. (.*)\]$/s.exec(reply.slice(at)) ?? [];
  if (!how) return { state: "completed", text: reply };
  return { state: how === "failed" ? how : "rejected", reason, text: reply.slice(0, at).trim() };
}
