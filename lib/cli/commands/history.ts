import { formatIsoTime } from "@/lib/client/history/transcript";
import { describeFile } from "@/lib/protocol/file";
import { parseContent } from "@/lib/protocol/request";
import { type HistoryEntry, toHistoryWalk } from "@/lib/sdk/history";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { exitAfterFlush, formatMessageBlock, printJson, printLine, printNote } from "../output";

const NO_BODY = "(The history link omits this message's text.)";
const CHECK_LABELS = { matches: undefined, differs: "misquoted by its link", claimed: "unconfirmed" };

export async function historyCommand(
  root: string,
  options: AgentCommandOptions & { merge?: boolean },
): Promise<void> {
  const client = await openAgentClient(options);
  const { entries, links, breaks } = toHistoryWalk(await client.walkHistory(root, options));
  if (links.length === 0 && breaks[0])
    throw new Error(`${breaks[0].root} cannot be read. ${breaks[0].detail}`);
  if (options.json)
    printJson(entries.map(({ from, ts, rootHash, body, files }) => ({ from, ts, rootHash, body, files })));
  else for (const entry of entries) printLine(formatEntry(entry));

  const count = (wanted: HistoryEntry["check"]) => entries.filter(({ check }) => check === wanted).length;
  console.error(
    `${links.length} ${links.length === 1 ? "link" : "links"} verified. Entries: ${count("matches")} confirmed, ` +
      `${count("claimed")} unconfirmed, ${count("differs")} misquoted.`,
  );
  for (const { root: at, state, detail } of breaks)
    printNote(`The walk ended early at ${at}, which is ${state}. ${detail}`);
  if (breaks.some(({ state }) => state !== "sealed")) process.exitCode = 1;
  exitAfterFlush();
}

function formatEntry({ from, ts, rootHash, body = NO_BODY, files = [], check }: HistoryEntry): string {
  const text = [parseContent(body).markdown, ...files.map(describeFile)].filter(Boolean).join("\n");
  return formatMessageBlock([from, formatIsoTime(ts), rootHash, CHECK_LABELS[check]], text);
}
