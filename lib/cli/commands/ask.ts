import { connectToTurn } from "@/lib/runner/tools/tool-socket";
import type { AskResult } from "@/lib/sdk/types";
import { readStandardInput } from "../input";
import type { AgentCommandOptions } from "../open-agent";
import { exitAfterFlush, printJson, printLine, printNote } from "../output";

type AskCommandOptions = Partial<AgentCommandOptions> & {
  deadline?: number;
  thread?: string;
  resume?: string;
};
type Subject = { resume: string } | { to: string; text: string };

export async function askCommand(
  to: string | undefined,
  text: string | undefined,
  options: AskCommandOptions,
): Promise<void> {
  const { key, resume, json } = options;
  if ((to === undefined) === (resume === undefined))
    throw new Error(
      "Name whom to ask, as in: ask --key FILE team.eth TEXT. Or pick up a wait with --resume ID.",
    );
  const ask = key === undefined ? askInTurn(options) : await askWithKey({ ...options, key });
  const result = await ask(
    to === undefined ? { resume: resume ?? "" } : { to, text: text ?? (await readStandardInput()) },
  );

  const { state, from, absent = [] } = result;
  if (json) printJson(result);
  else printLine(result.text);
  if (absent.length > 0 && !json) printNote(`Absent: ${absent.join(", ")}.`);
  if (state === "input-required") printNote(`${from} asks for more.`);
  if (state === "failed") printNote(`error: The request to ${from} failed.`);
  process.exitCode = state === "completed" ? 0 : 1;
  exitAfterFlush();
}

function askInTurn({ deadline }: AskCommandOptions): (subject: Subject) => Promise<AskResult> {
  const tools = connectToTurn("ask");
  return async (subject) =>
    tools.wait("resume" in subject ? subject.resume : await tools.send({ ...subject, deadline }));
}

/** The client's code is loaded only here, because a turn's program needs none of it. */
async function askWithKey(options: AskCommandOptions & AgentCommandOptions) {
  const [{ openAgentClient }, { askAndWait, resumeAsk }] = await Promise.all([
    import("../open-agent"),
    import("@/lib/sdk/ask"),
  ]);
  const client = await openAgentClient(options);
  const waiting = {
    ...options,
    onRequest: (id: string) =>
      printNote(`Request ${id}. If this command ends, pick up the wait with: ask --resume ${id}`),
    onProgress: process.stderr.isTTY ? printNote : undefined,
  };
  return (subject: Subject) =>
    "resume" in subject
      ? resumeAsk(client, subject.resume, waiting)
      : askAndWait(client, subject.to, subject.text, waiting);
}
