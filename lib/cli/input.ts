import { isUtf8 } from "node:buffer";
import { fstatSync, realpathSync } from "node:fs";
import { LIMITS, LimitError } from "@/lib/protocol/limits";

/** The file that standard input was redirected from, where the system tells. */
function sourceName(): string {
  const path = process.platform === "linux" && fstatSync(0).isFile() && realpathSync("/dev/stdin");
  return path ? `The file ${path} on standard input` : "Standard input";
}

/** It stops just past the limit, so an endless input is refused and not read. */
export async function readStandardInput(): Promise<string> {
  if (process.stdin.isTTY) console.error("Type the message, then press Ctrl-D.");
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LIMITS.textBytes)
      throw new LimitError("The text is over the limit of 1 MiB. Send it in several parts.");
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Error(
      `${sourceName()} is not UTF-8 text, and would arrive damaged, so nothing was sent. A message holds text only.`,
    );
  const text = bytes.toString();
  if (text === "") throw new Error("There is no text to send. Give it as an argument, or on standard input.");
  return text;
}
