import { redact } from "@/lib/a2a/guards/outbound";
import type { StoredTaskEvent } from "@/lib/a2a/task/events";
import { partsAsText } from "@/lib/a2a/task/prompt";
import { buildTaskView } from "@/lib/a2a/task/view";

/** This exceeds every service's limit, but is short enough to redact quickly. */
const MAX_BODY_LENGTH = 20_000;

type NoticeInput = {
  agent: string;
  caller: string;
  /** Set only for an outbound task. */
  peer?: string;
  /** The task's events, ending with the one to announce. */
  events: StoredTaskEvent[];
  /** The task cannot proceed until a person acts. */
  waiting: boolean;
  exchanges: boolean;
  link: string;
};

/** Returns undefined if the event needs no notice. */
export function formatNotice(input: NoticeInput): string | undefined {
  const { agent, caller, peer, events, waiting, exchanges, link } = input;
  const [asker, worker] = peer ? [agent, peer] : [caller, agent];
  const event = events.at(-1);
  const { reply, state, status } = buildTaskView(events);
  const needsAction = waiting && event?.type === (peer ? "asked" : "message");
  const callToAction = `A task is waiting for you: ${link}`;
  if (!exchanges) return needsAction ? `${callToAction}\n${asker} → ${worker}` : undefined;

  let [heading, body] = [`${worker} → ${asker}`, reply];
  if (event?.type === "message") [heading, body] = [`${asker} → ${worker}`, partsAsText(event.message.parts)];
  else if (event?.type === "asked") [heading, body] = [`${heading} (a question)`, event.text];
  else if (event?.type === "late") heading += " (a late result)";
  else if (state !== "completed") [heading, body] = [`${heading} (${state})`, status.note ?? ""];
  // The chat is a third-party service, so all email addresses are redacted too.
  const shown = redact(body.slice(0, MAX_BODY_LENGTH), new Set(), { hidesAddress: () => true });
  return [needsAction && callToAction, heading, shown].filter(Boolean).join("\n");
}
