import type { FileSource } from "@/lib/client/files/file-source";
import type { ToolAnswer } from "@/lib/runner/tools/agent-tools";
import { connectToTurn } from "@/lib/runner/tools/tool-socket";
import { saveFilesTo } from "@/lib/sdk/node-files";
import { openFileOptions } from "../file-options";
import { readStandardInput } from "../input";
import type { AgentCommandOptions } from "../open-agent";
import { exitAfterFlush, printFileNotes, printJson, printLine, printNote } from "../output";

type AskCommandOptions = Partial<AgentCommandOptions> & {
  deadline?: number;
  thread?: string;
  resume?: string;
  file: string[];
  save?: string;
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
  const files = await openFileOptions(options, text);
  const ask = key === undefined ? askInTurn(options, files) : await askWithKey({ ...options, key });
  const result = await ask(
    to === undefined
      ? { resume: resume ?? "" }
      : { to, text: text ?? (await readStandardInput({ mayBeEmpty: files.length > 0 })) },
  );

  const { state, from, absent = [] } = result;
  if (json) printJson(result);
  else printLine(result.text);
  if (!json) printFileNotes(result.files);
  if (absent.length > 0 && !json) printNote(`Absent: ${absent.join(", ")}.`);
  if (state === "input-required") printNote(`${from} asks for more.`);
  if (state === "failed") printNote(`error: The request to ${from} failed.`);
  process.exitCode = state === "completed" && !result.files?.some(({ error }) => error) ? 0 : 1;
  exitAfterFlush();
}

function askInTurn(
  { deadline, save }: AskCommandOptions,
  files: FileSource[],
): (subject: Subject) => Promise<ToolAnswer> {
  const tools = connectToTurn("ask");
  return async (subject) =>
    tools.wait("resume" in subject ? subject.resume : await tools.send({ ...subject, deadline, files }), {
      saveTo: save,
    });
}

/** The client's code is loaded only here, because a turn's program needs none of it. */
async function askWithKey(options: AskCommandOptions & AgentCommandOptions) {
  const [{ openAgentClient }, { askAndWait, resumeAsk }, { openSealedFile }] = await Promise.all([
    import("../open-agent"),
    import("@/lib/sdk/ask"),
    import("@/lib/client/files/sealed-files"),
  ]);
  const client = await openAgentClient(options);
  const waiting = {
    ...options,
    files: options.file,
    onRequest: (id: string) =>
      printNote(`Request ${id}. If this command ends, pick up the wait with: ask --key FILE --resume ${id}`),
    onProgress: process.stderr.isTTY ? printNote : undefined,
  };
  return async (subject: Subject): Promise<ToolAnswer> => {
    const { files, ...result } = await ("resume" in subject
      ? resumeAsk(client, subject.resume, waiting)
      : askAndWait(client, subject.to, subject.text, waiting));
    const sources = files?.map((file) => openSealedFile(client.agent.network.blobs, file));
    return { ...result, files: await saveFilesTo(options.save, sources) };
  };
}
