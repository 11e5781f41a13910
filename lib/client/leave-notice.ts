import * as z from "zod";
import { nameField } from "@/lib/protocol/fields";

const MAX_LENGTH = 2000;

const noticeSchema = z.object({ kind: z.enum(["leave-request", "leave-withdrawn"]), biome: nameField });

/** A member's direct message to a biome's owner, since only the owner can change the members. */
export type LeaveNotice = z.infer<typeof noticeSchema>;

/** Hermes apps that do not know its `kind` show its `markdown`. */
export function leaveNoticeText({ kind, biome }: LeaveNotice, member: string): string {
  const markdown =
    kind === "leave-request"
      ? `Please remove ${member} from ${biome}.`
      : `Please keep ${member} in ${biome} after all.`;
  return JSON.stringify({ kind, biome, markdown });
}

/** It takes a message or a letter. A post in a biome is never a notice. */
export function parseLeaveNotice({
  text,
  biome,
}: {
  text: string;
  biome?: string | boolean;
}): LeaveNotice | undefined {
  if (biome || text.length > MAX_LENGTH || !text.startsWith("{")) return undefined;
  try {
    return noticeSchema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}
