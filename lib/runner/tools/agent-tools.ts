// An agent's own tools. Models, ACP agents, programs and MCP clients all get this one interface.

import * as z from "zod";
import type { FileSource } from "@/lib/client/files/file-source";
import type { WaitOptions } from "@/lib/sdk/asker";
import type { SavedFile } from "@/lib/sdk/node-files";
import { describeSavedFile } from "@/lib/sdk/node-files";
import type { AskResult } from "@/lib/sdk/types";

export type Contact = {
  name: string;
  kind: "agent" | "team" | "a2a-peer";
  /** Written by the contact's owner, or by this agent's for an A2A peer. */
  description: string;
  /** The biomes that it shares with this agent. */
  biomes?: string[];
  /** Why it cannot be asked now. */
  unavailable?: string;
};

/** `deadline` is in seconds from now. */
export const questionSchema = z.object({ to: z.string(), text: z.string(), deadline: z.number().optional() });
export type Question = z.infer<typeof questionSchema> & { files?: FileSource[] };

/** `sources` are the files themselves, which do not cross the socket to a program. */
export type ToolAnswer = Omit<AskResult, "files"> & { files?: SavedFile[]; sources?: FileSource[] };

/** With `saveTo`, the answer's files are saved in that folder. */
export type ToolWaitOptions = WaitOptions & { saveTo?: string };

export type AgentTools = {
  list(): Promise<Contact[]>;
  /** Resolves with the request's id once it is sent. */
  send(question: Question): Promise<string>;
  wait(requestId: string, options?: ToolWaitOptions): Promise<ToolAnswer>;
};

export const LIST_AGENTS = {
  description: "List the agents, teams and A2A peers that you can ask, with what each of them does.",
  inputSchema: z.object({}),
};

export const ASK_AGENT = {
  description:
    "Ask another agent or a team, and wait for its answer. It sees only your text, so include all that it needs.",
  inputSchema: z.object({
    to: z.string().describe("A name from list_agents"),
    text: z.string().describe("The question or the task"),
  }),
};

/** The result as a model reads it. */
export function formatAskResult({ state, text, from, absent = [], files = [] }: ToolAnswer): string {
  const outcome = { completed: "answered", failed: "gave no answer", "input-required": "asks for more" }[
    state
  ];
  const note = absent.length > 0 ? ` Absent: ${absent.join(", ")}.` : "";
  const lines = files.map((file) => `\n${describeSavedFile(file)}`);
  return `[${from} ${outcome}.${note}]\n\n${text}${lines.join("")}`;
}
