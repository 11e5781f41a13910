import { redact } from "@/lib/a2a/guards/outbound";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import type { TaskEvent } from "@/lib/a2a/model/events";
import { storyOf } from "@/lib/a2a/model/story";

/** More than any service takes, and little enough to redact quickly. */
const LONGEST = 20_000;

type Telling = {
  agent: string;
  /** As it is shown. */
  caller: string;
  /** Of an outbound task. */
  peer?: string;
  /** Up to the one that is being told of. */
  events: TaskEvent[];
  /** It will go no further unless a person acts. */
  waiting: boolean;
  exchanges: boolean;
  link: string;
};

/** What a home channel is told of an event, if anything. */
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
  // The chat is a third party's service, so it is given no email address either.
  const shown = redact(body.slice(0, LONGEST), new Set(), { hidesAddress: () => true });
  return [needsYou && call, heading, shown].filter(Boolean).join("\n");
}
