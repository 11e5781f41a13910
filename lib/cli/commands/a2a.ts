import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConsoleError } from "@/lib/api/console-request";
import { parsePeerConfig } from "@/lib/api/peer-config";
import {
  type Discovery,
  PARTIAL_SAVE_STATUS,
  type Peer,
  type PeerCallView,
  peerSchema,
} from "@/lib/api/peers";
import { formatZodIssues } from "@/lib/protocol/fields";
import { decodeUtf8File } from "@/lib/protocol/text";
import { formatGuardNotes, formatTaskResult, PeerClient } from "@/lib/runner/tools/peer-client";
import { saveFilesTo } from "@/lib/sdk/node-files";
import { readEnvFile, readEnvironment } from "@/lib/server/config/settings";
import { readCallTimeout } from "../call-timeout";
import { openFileOptions } from "../file-options";
import { readStandardInput } from "../input";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import {
  createNotePrinter,
  formatMessageBlock,
  printColumns,
  printFileNotes,
  printJson,
  printLine,
  printNote,
} from "../output";

type AddOptions = AgentCommandOptions & { description?: string; timeout?: number };
type CallOptions = AgentCommandOptions & {
  timeout?: number;
  continue?: string;
  file: string[];
  save?: string;
};
type TasksOptions = AgentCommandOptions & { limit?: number; before?: string };
type TaskOptions = AgentCommandOptions & { timeout: number; cancel?: boolean; save?: string };

const openPeerClient = async (options: AgentCommandOptions) =>
  new PeerClient(await openAgentClient(options), readCallTimeout);

/** `change` says what was done to the list. */
function printPeers(peers: Peer[], { json }: AgentCommandOptions, change?: string): void {
  if (change && !json) printNote(peers.length > 0 ? `${change} The peers are now:` : change);
  if (json) printJson(peers);
  else if (peers.length === 0) console.error('No peers yet. Add one with "a2a add" or "a2a import".');
  else
    for (const { name, address, description, timeout, hasToken } of peers) {
      const oneLine = description.replace(/\s+/g, " ");
      printColumns(name, address, hasToken && "token", timeout && `${timeout} s`, oneLine);
    }
}

export async function a2aListCommand(options: AgentCommandOptions): Promise<void> {
  printPeers(await (await openPeerClient(options)).list(), options);
}

export async function a2aAddCommand(name: string, address: string, options: AddOptions): Promise<void> {
  const peer = peerSchema.safeParse({ ...options, name, address, token: readEnvironment().A2A_PEER_TOKEN });
  if (!peer.success) throw new Error(`${formatZodIssues(peer.error)}.`);
  printPeers(await (await openPeerClient(options)).save([peer.data]), options, `Saved ${peer.data.name}.`);
}

export async function a2aRemoveCommand(name: string, options: AgentCommandOptions): Promise<void> {
  const peerClient = await openPeerClient(options);
  const before = await peerClient.list();
  const after = await peerClient.remove(name);
  if (after.length === before.length) throw new Error(`There is no peer named "${name}".`);
  printPeers(after, options, `Removed ${name}.`);
}

export async function a2aImportCommand(file: string, options: AgentCommandOptions): Promise<void> {
  // A Hermes Agent's config.yaml refers to variables that are kept in a .env file beside it.
  const environment = { ...readEnvFile(join(dirname(file), ".env")), ...readEnvironment() };
  const { peers, notes } = parsePeerConfig(decodeUtf8File(file, readFileSync(file)), environment);
  if (peers.length === 0) throw new Error(`No peer could be imported. ${notes.join(" ")}`);
  for (const note of notes) printNote(note);
  const peerClient = await openPeerClient(options);
  const saved = await peerClient.save(peers).catch((error: unknown) => {
    if (!(error instanceof ConsoleError && error.status === PARTIAL_SAVE_STATUS)) throw error;
    printNote(error.message);
    return peerClient.list();
  });
  printPeers(saved, options);
}

function formatCard({ card, url, dialect }: Discovery): string {
  const skills =
    card?.skills.map(({ name, description }) => `- ${[name, description].filter(Boolean).join(": ")}`) ?? [];
  const heading = [card?.name, card?.version, url, dialect && `A2A ${dialect}`];
  return formatMessageBlock(heading, [card?.description, ...skills].join("\n"));
}

export async function a2aDiscoverCommand(peer: string, options: AgentCommandOptions): Promise<void> {
  const found = await (await openPeerClient(options)).discover(peer);
  if (!found.card) throw new Error(found.problems.map(({ text }) => text).join(" "));
  if (options.json) return printJson(found);
  printLine(formatCard(found).trimEnd());
  for (const { text } of found.problems) printNote(text);
}

/** Prints the task's output in any state. Throws unless the task completed or needs more input. */
async function printTask(
  peerClient: PeerClient,
  view: PeerCallView,
  { json, save }: { json?: boolean; save?: string },
): Promise<void> {
  const files = await saveFilesTo(save, peerClient.filesOf(view));
  if (files?.some(({ error }) => error)) process.exitCode = 1;
  const { id, peer, state, note } = view;
  const text = [formatTaskResult(view), state === "input-required" && note].filter(Boolean).join("\n\n");
  if (json) printJson({ ...view, files });
  else if (text) printLine(text);
  for (const notice of formatGuardNotes(view)) printNote(notice);
  // The note may say that the peer's own guard changed the answer.
  if (state === "completed" && note) printNote(note);
  if (!json && save) printFileNotes(files);
  else if (!json && files)
    printNote(
      `Not saved: ${files.map(({ name }) => name).join(", ")}. Get the files with: a2a task ${id} --save DIR --key FILE`,
    );
  if (state === "input-required")
    printNote(`${peer} asks for more. Answer with: a2a call PEER TEXT --continue ${id} --key FILE`);
  else if (state === "working")
    throw new Error(
      `${peer} is still working, and the console is following it. Get the result with: a2a task ${id} --key FILE`,
    );
  else if (state !== "completed")
    throw new Error(`The task ${id} ${state === "failed" ? state : `was ${state}`}. ${note ?? ""}`);
}

export async function a2aCallCommand(
  peer: string,
  text: string | undefined,
  options: CallOptions,
): Promise<void> {
  const files = await openFileOptions(options, text);
  const peerClient = await openPeerClient(options);
  const request = { peer, continues: options.continue, text: text ?? (await readStandardInput()) };
  const printProgress = createNotePrinter();
  const onWorking = process.stderr.isTTY ? ({ note }: PeerCallView) => printProgress(note) : undefined;
  await printTask(
    peerClient,
    await peerClient.call(request, { timeout: options.timeout, onWorking }, files),
    options,
  );
}

export async function a2aTasksCommand(options: TasksOptions): Promise<void> {
  const calls = await (await openPeerClient(options)).listTasks(options);
  if (options.json) return printJson(calls);
  if (calls.length === 0) console.error("There are no tasks to list.");
  for (const { id, state, peer, createdAt, preview } of calls)
    printColumns(id, state, peer, new Date(createdAt).toISOString(), preview.slice(0, 80));
}

export async function a2aTaskCommand(id: string, options: TaskOptions): Promise<void> {
  const peerClient = await openPeerClient(options);
  if (!options.cancel)
    return printTask(peerClient, await peerClient.waitForTask(id.trim(), options), options);
  await peerClient.cancel(id.trim());
  if (options.json) printJson(await peerClient.waitForTask(id.trim(), {}));
  else printNote(`Cancelled the task ${id.trim()}.`);
}
