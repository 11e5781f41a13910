import type { GuardFinding, StoredTaskEvent, TaskActor } from "@/lib/a2a/task/events";

export type CallerMessageEvent = Extract<StoredTaskEvent, { type: "message" }>;

/** One turn by the agent: its text so far, and its latest progress note. */
export type AgentReply = {
  type: "reply";
  seq: number;
  at: number;
  by: TaskActor;
  text: string;
  isQuestion: boolean;
  note?: string;
  /** What the inbound guard noticed in a peer's reply. */
  findings?: GuardFinding[];
};

export function buildTranscript(events: StoredTaskEvent[]): (CallerMessageEvent | AgentReply)[] {
  const lines: (CallerMessageEvent | AgentReply)[] = [];
  let reply: AgentReply | undefined;
  for (const event of events) {
    if (event.type === "message") lines.push(event);
    if (event.type === "started") {
      reply = { type: "reply", seq: event.seq, at: event.at, by: event.by, text: "", isQuestion: false };
      lines.push(reply);
    }
    if (!reply) continue;
    if (event.type === "progress") reply.note = event.text;
    if (event.type === "text") reply.text += event.text;
    if (event.type === "asked") {
      reply.text = [reply.text, event.text].filter(Boolean).join("\n\n");
      reply.isQuestion = true;
    }
    if (event.type !== "message" && "findings" in event) reply.findings ??= event.findings;
  }
  return lines;
}
