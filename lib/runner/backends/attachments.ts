import { isUtf8 } from "node:buffer";
import type { Part } from "@/lib/a2a/task/message";
import { TurnError } from "../backend";

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
/** Files of these types may be valid UTF-8 by chance, and are still not text. */
const NEVER_TEXT = /^(audio\/|application\/(pdf|zip|gzip))/;

type Attachment =
  { type: "text"; text: string } | { type: "image"; name: string; bytes: Buffer; mediaType: string };

/** Converts an image or a text file to a model's input. Any other file fails the turn. */
export function readAttachment({ raw, url, filename, mediaType }: Part): Attachment {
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
    return { type: "image", name, bytes, mediaType: type };
  const extension = IMAGE_NAME.exec(name)?.[1]?.toLowerCase().replace("jpg", "jpeg");
  if (!isText && extension) return { type: "image", name, bytes, mediaType: `image/${extension}` };
  if (isText && !NEVER_TEXT.test(type) && bytes.toString("latin1", 0, 5) !== "%PDF-")
    return { type: "text", text: `[The content of the file ${name}:]\n${new TextDecoder().decode(bytes)}` };
  throw new TurnError(
    `The file ${name}${type && ` (${type})`} cannot be given to the model, which takes only images and UTF-8 text.`,
  );
}
