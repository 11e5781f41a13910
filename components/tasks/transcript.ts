import type { Finding, Party, TaskEvent } from "@/lib/a2a/model/events";

export type Said = Extract<TaskEvent, { type: "message" }>;

/** One turn by the agent: its text so far, and its latest progress note. */
export type Reply = {
  type: "reply";
  seq: number;
  at: number;
  by: Party;
  text: string;
  asks: boolean;
  note?: string;
  /** What the inbound guard noticed in a peer's reply. */
  findings?: Finding[];
};

export function transcriptOf(events: TaskEvent[]): (Said | Reply)[] {
  const lines: (Said | Reply)[] = [];
  let reply: Reply | undefined;
  for (const event of events) {
    if (event.type === "message") lines.push(event);
    if (event.type === "started") {
      reply = {
        type: "reply",
        seq: event.seq,
        at: event.at,
        by: event.by,
        text: "",
        asks: false,
      };
      lines.push(reply);
    }
    if (!reply) continue;
    if (event.type === "progress") reply.note = event.text;
    if (event.type === "text") reply.text += event.text;
    if (event.type === "asked") {
      reply.text = [reply.text, event.text].filter(Boolean).join("\n\n");
      reply.asks = true;
    }
    if (event.type !== "message" && "findings" in event) reply.findings ??= event.findings;
  }
  return lines;
}
