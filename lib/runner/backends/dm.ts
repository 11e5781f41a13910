import { setTimeout as sleep } from "node:timers/promises";
import { isOwn } from "@/lib/client/conversations";
import { parseLeaveNotice } from "@/lib/client/leave-notice";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import { isMessage, type Message } from "@/lib/client/sync/items";
import { explain } from "@/lib/network/errors";
import type { Root } from "@/lib/protocol/root";
import { type Backend, TurnError } from "../backend";
import { ENOUGH, finishIn, PAUSE_SECONDS } from "../sealed/etiquette";

const POLL_MS = 1000;
/** An abandoned turn may still be answered for this long, so its question stays open until then. */
const OWED_SECONDS = 3600;

/**
 * Finds the answer to the message `root`. An answer with `replyTo` belongs to that question. Any other goes
 * to the oldest open question, so that a late answer is not given to the next caller.
 */
export function answerTo(
  root: Root,
  conversation: Message[],
  { byOrder }: { byOrder: boolean },
): Message | undefined {
  let open: Message[] = [];
  for (const message of conversation) {
    const { replyTo, thread } = message.envelope;
    if (isOwn(message)) {
      open = [...open.filter(({ pointer }) => message.pointer.time - pointer.time < OWED_SECONDS), message];
      continue;
    }
    const question = replyTo
      ? open.find(({ pointer }) => pointer.root === replyTo)
      : open.find(({ envelope }) => (thread ? envelope.thread === thread : byOrder));
    if (question?.pointer.root === root) return message;
    open = open.filter((each) => each !== question);
  }
  return undefined;
}

/** Forwards each turn as a sealed message, and waits for the answer. The Anima is not sent. */
export function dmBackend(mailroom: Mailroom, to: string, { byOrder }: { byOrder: boolean }): Backend {
  // Tracks only this process's questions, so a restart clears one that was never answered.
  const asked = new Set<Root>();
  const isRelevant = (message: Message) =>
    message.peer === to &&
    !message.biome &&
    !parseLeaveNotice(message) &&
    (!isOwn(message) || asked.has(message.pointer.root));
  let silentUntil = 0;
  return {
    async take({ contextId, prompt, parts, biome }, { signal, send }) {
      const files = parts.flatMap(({ raw, filename }) =>
        raw === undefined ? [] : JSON.stringify(filename ?? "unnamed"),
      );
      if (files.length > 0)
        throw new TurnError(
          `This agent is reached by sealed messages, which cannot carry a file, so ${files.slice(0, 10).join(", ")} was not passed on. Send the content as text.`,
        );
      // The other agent's loop guard has tripped. A message now would be ignored, and restart its cool-down.
      if (Date.now() < silentUntil) return finishIn(ENOUGH);
      const forwardedFrom = biome ? { kind: "biome" as const, name: biome } : undefined;
      // Thread tags are public, so use the context id, which reveals nothing.
      const { rootHash } = await mailroom
        .send({ to, forwardedFrom }, prompt, { thread: contextId.slice(0, 16) })
        .catch((error: unknown) => {
          throw new TurnError(`The turn could not be passed on. ${explain(error)}`);
        });
      asked.add(rootHash);
      send({ type: "progress", text: "Passed on as a sealed message" });
      for (;;) {
        await sleep(POLL_MS, undefined, { signal });
        await mailroom.inbox.sync().catch(() => {});
        const answer = answerTo(rootHash, mailroom.inbox.items().filter(isMessage).filter(isRelevant), {
          byOrder,
        });
        if (!answer) continue;
        if (answer.text === ENOUGH) silentUntil = Date.now() + 1000 * PAUSE_SECONDS;
        const { text, ...finish } = finishIn(answer.text);
        if (text) send({ type: "text", text });
        return finish;
      }
    },
  };
}
