import { redact } from "@/lib/a2a/guards/outbound";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import type { TaskEvent } from "@/lib/a2a/model/events";
import { storyOf } from "@/lib/a2a/model/story";

/** This exceeds every service's limit, but is short enough to redact quickly. */
const LONGEST = 20_000;

type Telling = {
  agent: string;
  caller: string;
  /** Set only for an outbound task. */
  peer?: string;
  /** The task's events, ending with the one to announce. */
  events: TaskEvent[];
  /** The task cannot proceed until a person acts. */
  waiting: boolean;
  exchanges: boolean;
  link: string;
};

/** Returns undefined if the event needs no notice. */
export function noticeText(telling: Telling): string | undefined {
  const { agent, caller, peer, events, waiting, exchanges, link } = telling;
  const [asker, worker] = peer ? [agent, peer] : [caller, agent];
  const event = events.at(-1);
  const { reply, state, status } = storyOf(events);
  const needsYou = waiting && event?.type === (peer ? "asked" : "message");
  const call = `A task is waiting for you: ${link}`;
  if (!exchanges) return needsYou ? `${call}\n${asker} → ${worker}` : undefined;

  let [heading, body] = [`${worker} → ${asker}`, reply];
  if (event?.type === "message") [heading, body] = [`${asker} → ${worker}`, partsAsText(event.message.parts)];
  else if (event?.type === "asked") [heading, body] = [`${heading} (a question)`, event.text];
  else if (event?.type === "late") heading += " (a late result)";
  else if (state !== "completed") [heading, body] = [`${heading} (${state})`, status.note ?? ""];
  // The chat is a third-party service, so all email addresses are redacted too.
  const shown = redact(body.slice(0, LONGEST), new Set(), { hidesAddress: () => true });
  return [needsYou && call, heading, shown].filter(Boolean).join("\n");
}
