import type { ImagePart, ModelMessage } from "ai";
import type { TurnInput } from "../../backend";
import type { ModelAttachment } from "../attachments";

/**
 * The conversation, with roles that alternate and begin with the user's, as many chat templates require.
 * A failed turn or a burst of posts leaves several messages in a row from one side, so those are joined.
 * `preamble` goes before the first message.
 */
export function toModelMessages(
  { history, prompt }: TurnInput,
  preamble: string,
  files: ModelAttachment[],
): ModelMessage[] {
  const images = files.flatMap((file): ImagePart | [] =>
    file.type === "image" ? { type: "image", image: file.bytes, mediaType: file.mediaType } : [],
  );
  const entries: TurnInput["history"] = [
    { role: "user", text: preamble },
    ...history,
    { role: "user", text: prompt },
    ...files.flatMap((file) => (file.type === "text" ? { role: "user" as const, text: file.text } : [])),
  ];
  const turns: TurnInput["history"] = [];
  for (const { role, text } of entries.filter(({ text }) => text.trim() !== "")) {
    const last = turns.at(-1);
    if (last?.role === role) last.text += `\n\n${text}`;
    else turns.push({ role, text });
  }
  return turns.map(({ role, text }, index): ModelMessage => {
    if (role === "agent") return { role: "assistant", content: text };
    return { role, content: [{ type: "text", text }, ...(index === turns.length - 1 ? images : [])] };
  });
}
