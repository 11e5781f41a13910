import { isUtf8 } from "node:buffer";
import type { ImagePart, ModelMessage, TextPart } from "ai";
import { isAttachment, type Part } from "@/lib/a2a/task/message";
import { TurnError, type TurnInput } from "../../backend";

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
/** Files of these types may be valid UTF-8 by chance, and are still not text. */
const NEVER_TEXT = /^(audio\/|application\/(pdf|zip|gzip))/;

/**
 * The conversation, with roles that alternate and begin with the user's, as many chat templates require.
 * A failed turn or a burst of posts leaves several messages in a row from one side, so those are joined.
 * `preamble` goes before the first message.
 */
export function toModelMessages({ history, prompt, parts }: TurnInput, preamble: string): ModelMessage[] {
  const files = parts.filter(isAttachment).map(contentOfFile);
  const images = files.filter((file) => file.type === "image");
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

/** Converts an image or a text file to model input. Any other file fails the turn. */
function contentOfFile({ raw, url, filename, mediaType }: Part): TextPart | ImagePart {
  const [inline, inlineType] = url?.match(/^data:([^;,]*)[^,]*;base64,/) ?? [];
  const type = (mediaType ?? inlineType ?? "").toLowerCase();
  const name = filename || (!inline && url) || "with no name";
  const base64 = inline ? url?.slice(inline.length) : raw;
  // Neither we nor the model's server fetch links, because a caller could aim one at a private address.
  if (base64 === undefined)
    throw new TurnError(`The file ${name} is only a link, which the runner does not fetch. Send its bytes.`);
  const bytes = Buffer.from(base64, "base64");
  const isText = isUtf8(bytes) && !bytes.includes(0);
  if (type.startsWith("image/") && !type.startsWith("image/svg"))
    return { type: "image", image: bytes, mediaType: type };
  // The SDK reads an image's type from its first bytes.
  if (!isText && IMAGE_NAME.test(name)) return { type: "image", image: bytes };
  if (isText && !NEVER_TEXT.test(type) && bytes.toString("latin1", 0, 5) !== "%PDF-")
    return { type: "text", text: `[The content of the file ${name}:]\n${new TextDecoder().decode(bytes)}` };
  throw new TurnError(
    `The file ${name}${type && ` (${type})`} cannot be given to the model, which takes only images and UTF-8 text.`,
  );
}
