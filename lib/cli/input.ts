import { isUtf8 } from "node:buffer";
import { fstatSync, realpathSync } from "node:fs";
import { LIMITS, LimitError } from "@/lib/protocol/limits";

/** Describes standard input for an error, naming the redirected file where the OS reveals it. */
function sourceName(): string {
  const path = process.platform === "linux" && fstatSync(0).isFile() && realpathSync("/dev/stdin");
  return path ? `The file ${path} on standard input` : "Standard input";
}

/** Stops reading just past the size limit, so that an endless input is rejected. */
export async function readStandardInput({ mayBeEmpty = false } = {}): Promise<string> {
  if (mayBeEmpty && process.stdin.isTTY) return "";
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
      `${sourceName()} is not UTF-8 text, and would arrive damaged, so nothing was sent. Attach it with --file.`,
    );
  const text = bytes.toString();
  if (text === "" && !mayBeEmpty)
    throw new Error("There is no text to send. Give it as an argument, or on standard input.");
  return text;
}
