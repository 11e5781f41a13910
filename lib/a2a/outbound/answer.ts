import { createHash } from "node:crypto";
import { LIMITS } from "@/lib/protocol/limits";
import { isSettled, type PeerResult, type TaskState } from "../task/events";
import { type Artifact, isAttachment, MAX_PARTS, type Part } from "../task/message";
import { partsAsText } from "../task/prompt";
import { joinArtifactTexts, joinPartTexts } from "./join-text";
import { isReasoningName, type PeerPart } from "./parse-part";

export type PeerArtifact = { id: string; name?: string; parts: PeerPart[] };

/** `status` holds the parts of the status message, and `lastMessage` those of the peer's last message. */
export type PeerTask = {
  state: TaskState;
  status: PeerPart[];
  artifacts: PeerArtifact[];
  lastMessage: PeerPart[];
};

export type PeerAnswer = Omit<PeerResult, "findings">;

/** LangGraph's fixed status text for a fetched task. The real answer is then in the history. */
const PLACEHOLDER = "Task completed successfully";

const contentOf = (parts: PeerPart[]): Part[] =>
  parts.flatMap((each) => (each.kind === "content" ? each.part : []));
const toolStepsOf = (parts: PeerPart[]): Part[] =>
  parts.flatMap((each) => (each.kind === "tool" ? each.part : []));
const textIn = (parts: PeerPart[]): string => joinPartTexts(contentOf(parts).map(({ text = "" }) => text));

/** The status message as text. A question may be a tool call that awaits approval, so that is included. */
function noteOf({ state, status }: PeerTask): string {
  const others = [...contentOf(status), ...(state === "input-required" ? toolStepsOf(status) : [])];
  const rest = partsAsText(others.filter(({ text }) => text === undefined));
  return [textIn(status), rest].filter(Boolean).join("\n").slice(0, LIMITS.textBytes);
}

/** Removes the text of artifacts that hold only reasoning or announce a tool call. */
function withoutSteps(artifacts: PeerArtifact[]): PeerArtifact[] {
  const isReasoning = ({ name = "" }: PeerArtifact) => isReasoningName(name);
  const usesTool = ({ parts }: PeerArtifact) => toolStepsOf(parts).length > 0;
  const answerAt = artifacts.findLastIndex(
    (each) => !isReasoning(each) && !usesTool(each) && textIn(each.parts),
  );
  if (answerAt < 0) return artifacts;
  const isKept = (each: PeerPart) => each.kind !== "content" || each.part.text === undefined;
  return artifacts.map((artifact, index) => {
    // If an answer follows, the text beside a tool call only announces that call.
    const isStep = isReasoning(artifact) || (index < answerAt && usesTool(artifact));
    return isStep ? { ...artifact, parts: artifact.parts.filter(isKept) } : artifact;
  });
}

/** Finds the message that holds a completed task's answer, when no artifact has any text. */
function answerMessage({ status, lastMessage }: PeerTask, artifacts: PeerArtifact[]): PeerPart[] | undefined {
  if (artifacts.some(({ parts }) => textIn(parts))) return undefined;
  if (contentOf(status).length > 0 && !(textIn(status) === PLACEHOLDER && textIn(lastMessage))) return status;
  // CrewAI repeats a structured result in its history as a Python literal, so skip the history.
  const hasData = artifacts.some(({ parts }) => contentOf(parts).some(({ data }) => data !== undefined));
  return hasData ? undefined : lastMessage;
}

function replyOf(artifacts: PeerArtifact[]): string {
  const runs: { name: string; texts: string[] }[] = [];
  for (const { name = "", parts } of artifacts) {
    // Chunks of one stream may have numbered names, so names are compared without their digits.
    const unnumbered = name.replace(/\d+/g, "");
    if (runs.at(-1)?.name !== unnumbered) runs.push({ name: unnumbered, texts: [] });
    runs.at(-1)?.texts.push(textIn(parts));
  }
  return runs
    .map(({ texts }) => joinArtifactTexts(texts))
    .filter(Boolean)
    .join("\n\n");
}

/** Extracts a peer's answer: drops reasoning and tool steps, and joins the chunks of text. */
export function extractAnswer(task: PeerTask): PeerAnswer {
  const { state, status } = task;
  if (!isSettled(state)) return { state, reply: "", artifacts: [], note: noteOf(task) };
  const listed = withoutSteps(task.artifacts);
  const message = state === "completed" ? answerMessage(task, listed) : undefined;
  const note = message ? "" : noteOf(task);
  const text = message ? textIn(message) : replyOf(listed);

  const produced = listed.map(({ id, name, parts }) => ({ artifactId: id, name, parts: contentOf(parts) }));
  const files = produced.flatMap(({ parts }) => parts.filter(isAttachment));
  const inArtifacts = new Set(files.map(({ raw, url }) => raw ?? url));
  const messageParts = (message ? contentOf(message) : contentOf(status).filter(isAttachment)).filter(
    ({ text, raw, url }) => text === undefined && !inArtifacts.has(raw ?? url),
  );
  // The id is a content hash, so that a later message's files do not replace these.
  const messagePartsId = `peer-${createHash("sha256").update(JSON.stringify(messageParts)).digest("hex").slice(0, 12)}`;
  const artifacts: Artifact[] = [{ artifactId: messagePartsId, parts: messageParts }, ...produced]
    .map((artifact) => ({ ...artifact, parts: artifact.parts.filter(({ text }) => text === undefined) }))
    .filter(({ parts }) => parts.length > 0);

  // A Hermes Agent sends the same text in its status and in an artifact.
  const repeats = text === note;
  const answer = {
    state,
    reply: repeats && state !== "completed" ? "" : text,
    artifacts,
    note: repeats && state === "completed" ? "" : note,
  };
  const fromHistory = message && message !== status ? message : [];
  return reportLosses(answer, [...status, ...fromHistory, ...listed.flatMap(({ parts }) => parts)]);
}

/** Fails a completed task if part of its result is unreadable or over the limit, or is only reasoning. */
function reportLosses(answer: PeerAnswer, parts: PeerPart[]): PeerAnswer {
  const withLoss = (reason: string, artifacts = answer.artifacts): PeerAnswer => ({
    ...answer,
    state: answer.state === "completed" ? "failed" : answer.state,
    artifacts,
    note: [reason, answer.note].filter(Boolean).join("\n\n"),
  });
  if (answer.artifacts.reduce((sum, { parts }) => sum + parts.length, 0) > MAX_PARTS)
    return withLoss(
      `The peer's answer is over the limit of ${MAX_PARTS} files and data parts, so only its text was kept.`,
      [],
    );
  const lost = [...new Set(parts.flatMap((each) => (each.kind === "unreadable" ? each.name : [])))];
  if (lost.length > 0) {
    const names = lost.slice(0, 5).join(", ") + (lost.length > 5 ? ` and ${lost.length - 5} more` : "");
    return withLoss(`Some of the peer's answer could not be read: ${names}.`);
  }
  const empty =
    answer.state === "completed" && !answer.reply && !answer.note && answer.artifacts.length === 0;
  if (!empty) return answer;
  // An agent may end on a tool's result with no text. That result is then the answer.
  const result = toolStepsOf(parts).at(-1);
  if (result) return { ...answer, artifacts: [{ artifactId: "peer-tool", parts: [result] }] };
  const reasoned = parts.some(({ kind }) => kind === "reasoning");
  return reasoned ? withLoss("The peer gave only reasoning, and no answer.") : answer;
}
