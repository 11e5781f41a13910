import { isUtf8 } from "node:buffer";
import { type FileSource, readBytes } from "@/lib/client/files/file-source";
import { TurnError } from "../backend";

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
/** Files of these types may be valid UTF-8 by chance, and are still not text. */
const NEVER_TEXT = /^(audio\/|application\/(pdf|zip|gzip))/;
/** OpenAI's limit for an image. All of a turn's files go in one request, so it holds for them together. */
const MAX_TOTAL_BYTES = 20 * 2 ** 20;

export const MODEL_INPUT_MODES = [
  "text/plain",
  "text/*",
  "application/json",
  "image/png",
  "image/jpeg",
  "image/gif",
  "image/webp",
];

export type ModelAttachment =
  { type: "text"; text: string } | { type: "image"; bytes: Buffer; mediaType: string };

/** Converts an image or a text file to a model's input. Returns `undefined` for any other file. */
export function toModelAttachment(
  { name, mediaType }: Pick<FileSource, "name" | "mediaType">,
  bytes: Buffer,
): ModelAttachment | undefined {
  const type = mediaType.toLowerCase();
  const isText = isUtf8(bytes) && !bytes.includes(0);
  if (type.startsWith("image/") && !type.startsWith("image/svg"))
    return { type: "image", bytes, mediaType: type };
  const extension = IMAGE_NAME.exec(name)?.[1]?.toLowerCase().replace("jpg", "jpeg");
  if (!isText && extension) return { type: "image", bytes, mediaType: `image/${extension}` };
  if (!isText || NEVER_TEXT.test(type) || bytes.toString("latin1", 0, 5) === "%PDF-") return undefined;
  return { type: "text", text: `[The content of the file ${name}:]\n${new TextDecoder().decode(bytes)}` };
}

/** Reads files that go into one request. One that does not fit fails the turn by its name. */
export async function readForRequest(files: FileSource[]): Promise<[FileSource, Buffer][]> {
  const read: [FileSource, Buffer][] = [];
  let room = MAX_TOTAL_BYTES;
  for (const file of files) {
    const bytes = (file.size ?? 0) > room ? undefined : await readBytes(file, room + 1);
    if (!bytes || bytes.length > room)
      throw new TurnError(
        `The file ${file.name} is too large for this agent, which takes 20 MiB of files in all.`,
      );
    room -= bytes.length;
    read.push([file, Buffer.from(bytes.buffer)]);
  }
  return read;
}

/** A file that a model cannot take fails the turn. If its type shows that, it is not fetched. */
export async function readModelAttachments(files: FileSource[]): Promise<ModelAttachment[]> {
  function refuse({ name, mediaType }: FileSource): never {
    throw new TurnError(
      `The file ${name} (${mediaType}) cannot be given to the model, which takes only images and UTF-8 text.`,
    );
  }
  for (const file of files) if (NEVER_TEXT.test(file.mediaType)) refuse(file);
  return (await readForRequest(files)).map(([file, bytes]) => toModelAttachment(file, bytes) ?? refuse(file));
}
