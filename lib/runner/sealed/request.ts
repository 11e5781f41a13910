import { createHash } from "node:crypto";
import { isOwn } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import type { Request } from "../backend";

const MOST_EARLIER = 20;

/** A context is one thread of one conversation. The agent's name is in it, since agents may share a program. */
export const contextOf = ({ reader, peer, biome, envelope }: Message): string =>
  createHash("sha256")
    .update(JSON.stringify([reader, peer, biome, envelope.thread || undefined]))
    .digest("hex")
    .slice(0, 32);

function promptOf({ envelope: { from }, biome, text }: Message): string {
  return `[${biome ? `A post by ${from} in the biome ${biome}` : `A sealed message from ${from}`}.]\n\n${text}`;
}

/** `earlier` are the messages of its conversation that the program may see. */
export function requestOf(message: Message, earlier: Message[]): Request {
  const { envelope, pointer, biome, text } = message;
  const history = earlier
    .filter((each) => (each.envelope.thread || "") === (envelope.thread || ""))
    .slice(-MOST_EARLIER)
    .map((each): Request["history"][number] =>
      isOwn(each) ? { role: "agent", text: each.text } : { role: "user", text: promptOf(each) },
    );
  return {
    taskId: pointer.root,
    contextId: contextOf(message),
    prompt: promptOf(message),
    parts: [{ text }],
    history,
    from: envelope.from,
    biome,
  };
}
