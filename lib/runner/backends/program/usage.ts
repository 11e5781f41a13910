import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { parseJsonOrText } from "@/lib/a2a/guards/egress";
import type { TurnContext } from "../../backend";

const MAX_FILE_BYTES = 2 ** 20;

const countField = z.int().min(0).optional();

/** What a program reports of its own use of a model. Several reports add up. */
export const usageSchema = z.object({ model: z.string().optional(), input: countField, output: countField });

const reportSchema = usageSchema.refine((usage) => Object.keys(usage).length > 0);

/** Reads one JSON object, or one on each line. A fault goes to the log, since the reply is still good. */
export async function reportUsageFile(path: string, { trace, send }: TurnContext): Promise<void> {
  const content = (await text(createReadStream(path, { end: MAX_FILE_BYTES })).catch(() => "")).trim();
  const isOneValue = typeof parseJsonOrText(content) === "object";
  const lines = isOneValue ? [content] : content.split(/[\r\n]+/).filter((line) => line.trim());
  const reports = lines.map((line) => reportSchema.safeParse(parseJsonOrText(line)).data);
  for (const report of reports) if (report) trace.addUsage(report);
  if (reports.includes(undefined))
    send({
      type: "log",
      text: 'Part of HERMES_USAGE_FILE is not counted. Write {"model": "…", "input": 10, "output": 5}.',
    });
}
