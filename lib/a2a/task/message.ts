import * as z from "zod";

/** An id that a caller chose. It is stored in a column, so it must be short, with no control characters. */
export const idField = z
  .string()
  .regex(/^[^\p{Cc}\p{Cs}]{1,256}$/u, "expected 1 to 256 printable characters");

export const metadataField = z.record(z.string(), z.unknown());

/** Protobuf's JSON accepts standard or URL-safe base64, with or without padding. */
export const bytesField = z.string().regex(/^[\w+/\r\n-]*={0,2}\s*$/, "expected base64");

/** A part, as A2A 1.0 writes it. The other dialects are translated to this at the edge. */
export const partSchema = z
  .object({
    text: z.string().optional(),
    raw: bytesField.optional(),
    url: z.string().optional(),
    data: z.unknown().optional(),
    filename: z.string().optional(),
    mediaType: z.string().optional(),
    metadata: metadataField.optional(),
  })
  .refine(
    ({ text, raw, url, data }) => [text, raw, url, data ?? undefined].filter(isDefined).length === 1,
    "expected exactly one of text, raw, url and data",
  );
export type Part = z.infer<typeof partSchema>;

const isDefined = (value: unknown): boolean => value !== undefined;

export const MAX_PARTS = 1000;

/** Checks the length first, so that a huge list is rejected without validating its items. */
export const partListSchema = <T>(part: z.ZodType<T>) =>
  z
    .array(z.unknown())
    .min(1, "expected at least one part")
    .max(MAX_PARTS, `over the limit of ${MAX_PARTS} parts`)
    .pipe(z.array(part));

export const artifactSchema = z.object({
  artifactId: idField,
  name: z.string().max(200).optional(),
  parts: partListSchema(partSchema),
});
export type Artifact = z.infer<typeof artifactSchema>;

/** Stored parts were checked on arrival. A guard or a peer may have left a list empty, or over the limit. */
const storedPartsField = z.array(z.object({ ...partSchema.shape, raw: z.string().optional() }));

/** Redaction can lengthen a name past its limit. */
export const storedArtifactSchema = artifactSchema.extend({
  name: z.string().optional(),
  parts: storedPartsField,
});

export const storedMessageSchema = z.object({
  messageId: z.string(),
  parts: storedPartsField,
  metadata: metadataField.optional(),
  extensions: z.array(z.string()).optional(),
  referenceTaskIds: z.array(z.string()).optional(),
});
export type A2aMessage = z.infer<typeof storedMessageSchema>;

/** Whether the part is a file's bytes, or a link to one. */
export const isAttachment = ({ raw, url }: Part): boolean => raw !== undefined || url !== undefined;

export const textOfParts = (parts: Part[]): string => parts.flatMap(({ text }) => text ?? []).join("\n");

/** A one-line preview of a message, for lists. */
export function previewOf(parts: Part[]): string {
  const words = parts.map(
    ({ text, filename, url, data }) => text ?? filename ?? url ?? JSON.stringify(data) ?? "A file",
  );
  return words
    .join(" ")
    .slice(0, 500)
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")
    .trim();
}
