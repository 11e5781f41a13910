import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parsePeerConfig } from "@/lib/a2a/model/peer-config";
import {
  type CallView,
  type Discovery,
  type Peer,
  peerSchema,
  SOME_PEERS_LEFT_OUT,
} from "@/lib/a2a/model/peers";
import { ConsoleError } from "@/lib/network/console-request";
import { describeIssues } from "@/lib/protocol/fields";
import { textOfFile } from "@/lib/protocol/text";
import { readEnvFile, readEnvironment } from "@/lib/server/settings";
import { readStandardInput } from "./input";
import { type AgentOptions, openAgent } from "./open-agent";
import { messageText, printable, printJson } from "./output";
import { guardNotes, resultText, Switchboard } from "./switchboard";

const open = async (options: AgentOptions) => new Switchboard(await openAgent(options));

const onNote = (note: string) => console.error(printable(note));

function printPeers(peers: Peer[], { json }: AgentOptions): void {
  if (json) printJson(peers);
  else if (peers.length === 0) console.error('No peers yet. Add one with "a2a add" or "a2a import".');
  else
    for (const { name, address, description, timeout, hasToken } of peers) {
      const facts = [
        name,
        address,
        hasToken && "token",
        timeout && `${timeout} s`,
        description.replace(/\s+/g, " "),
      ];
      console.log(printable(facts.filter(Boolean).join("  ")));
    }
}

export async function list(options: AgentOptions): Promise<void> {
  printPeers(await (await open(options)).list(), options);
}

export async function add(
  name: string,
  address: string,
  options: AgentOptions & { description?: string; timeout?: number },
): Promise<void> {
  const peer = peerSchema.safeParse({ ...options, name, address, token: readEnvironment().A2A_PEER_TOKEN });
  if (!peer.success) throw new Error(`${describeIssues(peer.error)}.`);
  printPeers(await (await open(options)).save([peer.data]), options);
}

export async function remove(name: string, options: AgentOptions): Promise<void> {
  const board = await open(options);
  const before = await board.list();
  const after = await board.remove(name);
  if (after.length === before.length) throw new Error(`There is no peer named "${name}".`);
  printPeers(after, options);
}

export async function importPeers(file: string, options: AgentOptions): Promise<void> {
  // A Hermes Agent's config.yaml refers to variables that are kept in a .env file beside it.
  const environment = { ...readEnvFile(join(dirname(file), ".env")), ...readEnvironment() };
  const { peers, notes } = parsePeerConfig(textOfFile(file, readFileSync(file)), environment);
  if (peers.length === 0) throw new Error(`No peer could be imported. ${notes.join(" ")}`);
  for (const note of notes) onNote(note);
  const board = await open(options);
  const saved = await board.save(peers).catch((error: unknown) => {
    if (!(error instanceof ConsoleError && error.status === SOME_PEERS_LEFT_OUT)) throw error;
    onNote(error.message);
    return board.list();
  });
  printPeers(saved, options);
}

function cardText({ card, url, dialect }: Discovery): string {
  const skills =
    card?.skills.map(({ name, description }) => `- ${[name, description].filter(Boolean).join(": ")}`) ?? [];
  return messageText(
    [card?.name, card?.version, url, dialect && `A2A ${dialect}`],
    [card?.description, ...skills].join("\n"),
  );
}

export async function discover(peer: string, options: AgentOptions): Promise<void> {
  const found = await (await open(options)).discover(peer);
  if (!found.card) throw new Error(found.problems.map(({ text }) => text).join(" "));
  if (options.json) return printJson(found);
  console.log(cardText(found).trimEnd());
  for (const { text } of found.problems) onNote(text);
}

/** Prints the task's output in any state. Throws unless the task completed or needs more input. */
function report(view: CallView, { json }: AgentOptions): void {
  const { id, peer, state, note } = view;
  const text = [resultText(view), state === "input-required" && note].filter(Boolean).join("\n\n");
  if (json) printJson(view);
  else if (text) console.log(printable(text));
  for (const said of guardNotes(view)) onNote(said);
  // The note may say that the peer's own guard changed the answer.
  if (state === "completed" && note) onNote(note);
  const files = view.artifacts.flatMap(({ parts }) => parts.filter(({ raw }) => raw !== undefined));
  if (files.length > 0 && !json) {
    const names = files.map(({ filename, mediaType }) => filename ?? mediaType ?? "a file").join(", ");
    onNote(`Not printed: ${names}. For the bytes, use: a2a task ${id} --json --key FILE`);
  }
  if (state === "input-required")
    console.error(
      printable(`${peer} asks for more. Answer with: a2a call PEER TEXT --continue ${id} --key FILE`),
    );
  else if (state === "working")
    throw new Error(
      `${peer} is still working, and the console is following it. Get the result with: a2a task ${id} --key FILE`,
    );
  else if (state !== "completed")
    throw new Error(`The task ${id} ${state === "failed" ? state : `was ${state}`}. ${note ?? ""}`);
}

export async function call(
  peer: string,
  text: string | undefined,
  options: AgentOptions & { timeout?: number; continue?: string },
): Promise<void> {
  const board = await open(options);
  const asked = { peer, continues: options.continue, text: text ?? (await readStandardInput()) };
  let shown: string | undefined;
  function showProgress({ note }: CallView): void {
    if (note && note !== shown) onNote(note);
    shown = note;
  }
  const onWorking = process.stderr.isTTY ? showProgress : undefined;
  report(await board.call(asked, { timeout: options.timeout, onWorking }), options);
}

export async function tasks(options: AgentOptions & { limit?: number; before?: string }): Promise<void> {
  const calls = await (await open(options)).calls(options);
  if (options.json) return printJson(calls);
  if (calls.length === 0) console.error("There are no tasks to list.");
  for (const { id, state, peer, createdAt, preview } of calls)
    console.log(
      printable([id, state, peer, new Date(createdAt).toISOString(), preview.slice(0, 80)].join("  ")),
    );
}

export async function task(
  id: string,
  options: AgentOptions & { timeout: number; cancel?: boolean },
): Promise<void> {
  const board = await open(options);
  if (!options.cancel) return report(await board.follow(id.trim(), options), options);
  await board.cancel(id.trim());
  if (options.json) printJson(await board.follow(id.trim(), {}));
}
