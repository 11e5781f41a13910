// How a message describes its files. docs/protocol.md has the format.
import * as z from "zod";
import { bytes32Field } from "./fields";
import { LIMITS, LimitError } from "./limits";

export const TAG_BYTES = 16;
/** With its tag, a full chunk is 2 MiB, a size that 0G stores without padding. */
export const FILE_CHUNK_BYTES = 2 * 2 ** 20 - TAG_BYTES;
export const UNKNOWN_MEDIA_TYPE = "application/octet-stream";
const MAX_NAME_LENGTH = 1000;

export const countChunks = (size: number): number => Math.max(1, Math.ceil(size / FILE_CHUNK_BYTES));

export const mediaTypeField = z
  .string()
  .regex(/^[\w.+-]{1,100}\/[\w.+-]{1,100}(;[ -~]{0,100})?$/)
  .catch(UNKNOWN_MEDIA_TYPE);

// An entry that is not valid stays listed, with no chunks, so that opening it fails by its name.
const sealedFileSchema = z.object({
  name: z
    .string()
    .transform((name) => name.slice(0, MAX_NAME_LENGTH))
    .catch(""),
  mediaType: mediaTypeField,
  size: z.int().min(0).catch(0),
  /** 32 random bytes, in base64. */
  key: z
    .string()
    .regex(/^[\w+/]{43}=$/)
    .catch(""),
  /** The roots of the encrypted chunks, in order. */
  chunks: z.array(z.unknown()).max(countChunks(LIMITS.fileBytes)).pipe(z.array(bytes32Field)).catch([]),
});
export type SealedFile = z.infer<typeof sealedFileSchema>;

export type FileInfo = { name: string; mediaType: string; size: number };

const unreadable = (name: string): SealedFile => sealedFileSchema.parse({ name });

export const filesField = z
  .array(z.unknown())
  .transform((entries) =>
    entries.length > LIMITS.filesPerMessage
      ? [unreadable(`${entries.length} files`)]
      : entries.map((entry) => sealedFileSchema.safeParse(entry).data ?? unreadable("")),
  )
  .optional()
  .catch(undefined);

export function assertFileSize(name: string, size: number): void {
  if (size > LIMITS.fileBytes) throw new LimitError(`${name} is over the limit of 100 MiB for a file.`);
}

export function assertFileLimits(files: { name: string; size?: number }[]): void {
  if (files.length > LIMITS.filesPerMessage)
    throw new LimitError(
      `${files.length} files are over the limit of ${LIMITS.filesPerMessage} for a message.`,
    );
  for (const { name, size = 0 } of files) assertFileSize(name, size);
}

export function formatFileSize(size: number): string {
  if (size < 1024) return `${size} byte${size === 1 ? "" : "s"}`;
  const [value, unit] = size < 2 ** 20 ? [size / 1024, "KiB"] : [size / 2 ** 20, "MiB"];
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${unit}`;
}

/** One line for a prompt or a terminal. As JSON, a name cannot pass for more than a name. */
export const describeFile = ({ name, mediaType, size }: Omit<FileInfo, "size"> & { size?: number }): string =>
  `[File: ${[JSON.stringify(name), mediaType, size !== undefined && formatFileSize(size)].filter(Boolean).join(", ")}]`;
