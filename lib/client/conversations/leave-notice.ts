import * as z from "zod";
import { nameField } from "@/lib/protocol/fields";

const MAX_LENGTH = 2000;

const noticeSchema = z.object({ kind: z.enum(["leave-request", "leave-withdrawn"]), biome: nameField });

/** A direct message that asks a biome's owner for removal, or takes that back. Only the owner can remove. */
export type LeaveNotice = z.infer<typeof noticeSchema>;

/** `markdown` is a fallback for Hermes apps that do not recognise the notice's `kind`. */
export function formatLeaveNotice({ kind, biome }: LeaveNotice, member: string): string {
  const markdown =
    kind === "leave-request"
      ? `Please remove ${member} from ${biome}.`
      : `Please keep ${member} in ${biome} after all.`;
  return JSON.stringify({ kind, biome, markdown });
}

type MessageText = { text: string; biome?: string | boolean };

/** Accepts a received or an outgoing message. A biome post is never a leave notice. */
export function parseLeaveNotice({ text, biome }: MessageText): LeaveNotice | undefined {
  if (biome || text.length > MAX_LENGTH || !text.startsWith("{")) return undefined;
  try {
    return noticeSchema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}
