import { LIMITS } from "@/lib/protocol/limits";

/** It stops just past the limit, so an endless input is refused and not read. */
export async function readStandardInput(): Promise<string> {
  if (process.stdin.isTTY) console.error("Type the message, then press Ctrl-D.");
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > LIMITS.textBytes) break;
  }
  if (text === "") throw new Error("There is no text to send. Give it as an argument, or on standard input.");
  return text;
}
