import { type HistoryEntry, historyWalkOf } from "@/lib/client/sdk/history";
import { isoTime } from "@/lib/client/transcript";
import { type AgentOptions, openAgent } from "./open-agent";
import { exitWhenPrinted, messageText, printable, printJson } from "./output";

const NOTES = { matches: undefined, differs: "misquoted by its link", claimed: "unconfirmed" };

export async function history(root: string, options: AgentOptions & { merge?: boolean }): Promise<void> {
  const mailroom = await openAgent(options);
  const { entries, links, breaks } = historyWalkOf(await mailroom.walk(root, options));
  if (links.length === 0 && breaks[0])
    throw new Error(`${breaks[0].root} cannot be read. ${breaks[0].detail}`);
  if (options.json) printJson(entries.map(({ from, ts, rootHash, body }) => ({ from, ts, rootHash, body })));
  else for (const entry of entries) console.log(toText(entry));

  const count = (wanted: HistoryEntry["check"]) => entries.filter(({ check }) => check === wanted).length;
  console.error(
    `${links.length} ${links.length === 1 ? "link" : "links"} verified. Entries: ${count("matches")} confirmed, ` +
      `${count("claimed")} unconfirmed, ${count("differs")} misquoted.`,
  );
  for (const { root: at, state, detail } of breaks)
    console.error(printable(`The walk ended early at ${at}, which is ${state}. ${detail}`));
  if (breaks.some(({ state }) => state !== "sealed")) process.exitCode = 1;
  exitWhenPrinted();
}

function toText({
  from,
  ts,
  rootHash,
  body = "(The history link omits this message's text.)",
  check,
}: HistoryEntry): string {
  return messageText([from, isoTime(ts), rootHash, NOTES[check]], body);
}
