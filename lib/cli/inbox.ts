import type { Item, Message } from "@/lib/client/sync/items";
import { isMessage } from "@/lib/client/sync/items";
import { poll } from "@/lib/client/sync/poll";
import { explain } from "@/lib/network/errors";
import { parseName } from "@/lib/protocol/names";
import { receiveDenial } from "@/lib/protocol/permissions";
import { type AgentOptions, openAgent } from "./open-agent";
import { printable, printJson } from "./output";

type Options = AgentOptions & { follow?: boolean; biome?: string };

export async function inbox(options: Options): Promise<void> {
  const mailroom = await openAgent(options);
  const biome = options.biome === undefined ? undefined : parseName(options.biome);
  const shown = new Set<string>();
  let lastCounts = "";

  async function showNew(): Promise<void> {
    const denial = receiveDenial(
      await mailroom.policy(),
      biome ? { kind: "biome", name: biome } : { kind: "public" },
    );
    if (denial) throw denial;
    const items = await mailroom.read(biome);
    const fresh = items.filter(isMessage).filter(({ id }) => !shown.has(id));
    for (const { id } of fresh) shown.add(id);
    if (options.json && !options.follow) printJson(fresh.map(toJson));
    else
      for (const message of fresh) options.json ? printJson(toJson(message)) : console.log(toText(message));

    const counts = countsOf(items);
    if (counts !== lastCounts) console.error(counts);
    lastCounts = counts;
  }

  await showNew();
  if (options.follow)
    poll(showNew, { everyMs: 1000, onError: (error) => console.error(printable(explain(error))) });
  // A download that hangs has been counted as pending, and must not keep the command alive.
  else process.stdout.write("", () => process.exit());
}

function toJson({ envelope: { from, to, ts, thread, replyTo, history }, text, pointer }: Message): object {
  return { from, to, text, ts, rootHash: pointer.root, thread, replyTo, history };
}

/** The body is indented, so that no text can pass for the heading of another message. */
function toText({ envelope: { from, thread, replyTo }, text, pointer }: Message): string {
  const time = new Date(pointer.time * 1000).toISOString().replace(".000", "");
  const notes = [thread && `thread ${JSON.stringify(thread)}`, replyTo && `reply to ${replyTo}`].filter(
    Boolean,
  );
  const body = text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `  ${line}`);
  return printable([[from, time, pointer.root, ...notes].join("  "), ...body, ""].join("\n"));
}

function countsOf(items: Item[]): string {
  const count = (wanted: Item["state"]) => items.filter(({ state }) => state === wanted).length;
  return `${count("refused")} refused, ${count("pending")} pending`;
}
