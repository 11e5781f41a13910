import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { partsAsText } from "@/lib/a2a/task/prompt";
import type { TurnInput } from "../../backend";
import { toModelAttachment } from "../attachments";
import type { ProgramInput } from "../program/turn-folder";

type History = TurnInput["history"];

/**
 * The part of `history` that a session has not seen, given the last turn that it answered. Returns `undefined`
 * if the history has left that turn out, in which case the session knows more than it should.
 */
export function unseenHistory(history: History, answered: TurnInput): History | undefined {
  // A sealed message is listed as its prompt, and a task's message as its text.
  const forms = [answered.prompt, partsAsText(answered.parts)];
  const question = history.findLastIndex(({ role, text }) => role === "user" && forms.includes(text));
  if (question < 0) return undefined;
  const later = history.slice(question + 1);
  const reply = later.findIndex(({ role }) => role === "agent");
  return later.filter((_, index) => index !== reply);
}

/** A larger file is given by its path, as is one that is neither an image nor text. */
const MAX_INLINE_BYTES = 4 * 2 ** 20;

type PromptOptions = { instructions: string; history: History; takesImages: boolean };

/** ACP has no roles in a prompt, so the instructions and the history go before the message, as text. */
export async function toPromptBlocks(
  { prompt, folder }: ProgramInput,
  options: PromptOptions,
): Promise<ContentBlock[]> {
  const { instructions, history, takesImages } = options;
  const texts = [
    instructions && `[Your instructions, from your owner:]\n\n${instructions}\n\n[End of the instructions.]`,
    // As JSON, a message cannot pass for the end of the history, or for another speaker.
    history.length > 0 &&
      `[Earlier in this conversation, where "agent" is you:]\n\n${JSON.stringify(history)}`,
    prompt,
  ];
  const files = folder.files.map(async ({ name, mediaType, size, path }): Promise<ContentBlock> => {
    const file =
      size <= MAX_INLINE_BYTES ? toModelAttachment({ name, mediaType }, await readFile(path)) : undefined;
    if (file?.type === "text") return file;
    if (file && takesImages)
      return { type: "image", data: file.bytes.toString("base64"), mimeType: file.mediaType };
    return { type: "resource_link", uri: pathToFileURL(path).href, name, mimeType: mediaType, size };
  });
  return [
    { type: "text", text: texts.filter(Boolean).join("\n\n") },
    ...(await Promise.all(files)),
    { type: "text", text: `[If a file is wanted with this reply, write it into ${folder.outputDir}.]` },
  ];
}
