import type { ContentBlock } from "@agentclientprotocol/sdk";
import { isAttachment } from "@/lib/a2a/task/message";
import { partsAsText } from "@/lib/a2a/task/prompt";
import { TurnError, type TurnInput } from "../../backend";
import { readAttachment } from "../attachments";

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

type PromptOptions = { instructions: string; history: History; takesImages: boolean };

/** ACP has no roles in a prompt, so the instructions and the history go before the message, as text. */
export function toPromptBlocks({ prompt, parts }: TurnInput, options: PromptOptions): ContentBlock[] {
  const { instructions, history, takesImages } = options;
  const texts = [
    instructions && `[Your instructions, from your owner:]\n\n${instructions}\n\n[End of the instructions.]`,
    // As JSON, a message cannot pass for the end of the history, or for another speaker.
    history.length > 0 &&
      `[Earlier in this conversation, where "agent" is you:]\n\n${JSON.stringify(history)}`,
    prompt,
  ];
  const files = parts.filter(isAttachment).map((part): ContentBlock => {
    const file = readAttachment(part);
    if (file.type === "text") return file;
    if (!takesImages) throw new TurnError(`The file ${file.name} is an image, which this agent cannot take.`);
    return { type: "image", data: file.bytes.toString("base64"), mimeType: file.mediaType };
  });
  return [{ type: "text", text: texts.filter(Boolean).join("\n\n") }, ...files];
}
