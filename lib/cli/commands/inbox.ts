import { ConsoleEvents } from "@/lib/client/events/console-events";
import { formatIsoTime } from "@/lib/client/history/transcript";
import { bodyOf, filesOf, markdownOf } from "@/lib/client/requests/body";
import { type InboxItem, type InboxMessage, isDueSoon } from "@/lib/client/sync/items";
import { startPolling } from "@/lib/client/sync/poll";
import { formatError } from "@/lib/network/errors";
import { parseName, parseNameOrLabel } from "@/lib/protocol/names";
import type { RequestProtocolBody } from "@/lib/protocol/request";
import { describeSavedFile, type SavedFile } from "@/lib/sdk/node-files";
import { prepareSaveFolder } from "../file-options";
import { StrangerError, saveMessageFiles } from "../inbox-files";
import { readInboxMessages, toMessageJson } from "../inbox-messages";
import { findNewOwners } from "../new-owners";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import {
  createNotePrinter,
  exitAfterFlush,
  formatMessageBlock,
  printJson,
  printNote,
  printResult,
} from "../output";

type InboxCommandOptions = AgentCommandOptions & {
  follow?: boolean;
  biome?: string;
  save?: string;
  allow: string[];
};

export async function inboxCommand(options: InboxCommandOptions): Promise<void> {
  const client = await openAgentClient(options);
  const { network } = client.agent;
  const biome = options.biome === undefined ? undefined : parseName(options.biome);
  const shown = new Set<string>();
  const [printCounts, printMissing] = [createNotePrinter(), createNotePrinter()];
  client.inbox.onMissingLogs = (error) => {
    printMissing(error.message);
    if (!options.follow) process.exitCode = 1;
  };

  const allowed = options.allow.map((name) => parseNameOrLabel(name));
  const refusals = new Set<string>();
  await prepareSaveFolder(options.save);

  /** A file that cannot be saved does not keep the other messages from being listed. */
  async function save(message: InboxMessage): Promise<SavedFile[] | undefined> {
    if (options.save === undefined) return undefined;
    const files = await saveMessageFiles(client, message, options.save, allowed).catch((error: unknown) => {
      if (!refusals.has(formatError(error))) printNote(formatError(error));
      refusals.add(formatError(error));
      if (!(error instanceof StrangerError)) process.exitCode = 1;
      return undefined;
    });
    if (files?.some(({ error }) => error)) process.exitCode = 1;
    return files;
  }

  async function showNew(): Promise<void> {
    const { items, messages } = await readInboxMessages(client, biome);
    // Keyed by sender and nonce, because log positions change in a reorg.
    const fresh = messages.filter(({ envelope: { from, nonce } }) => {
      const key = `${from} ${nonce}`;
      return !shown.has(key) && shown.add(key);
    });
    const owners = await findNewOwners(network, { all: messages, wanted: new Set(fresh) }, (error) =>
      printNote(`It is not known whether a sender's name has changed hands. ${formatError(error)}`),
    );
    const saved = new Map<InboxMessage, SavedFile[] | undefined>();
    for (const message of fresh) saved.set(message, await save(message));
    const toJson = (message: InboxMessage) => ({
      ...toMessageJson(message),
      ...(saved.get(message) && { files: saved.get(message) }),
      newOwner: owners.get(message),
    });
    if (options.json && !options.follow) printJson(fresh.map(toJson));
    else
      for (const message of fresh)
        printResult(
          options,
          toJson(message),
          formatMessage(message, owners.get(message), saved.get(message)),
        );
    printCounts(formatCounts(items));
  }

  await showNew();
  if (!options.follow) return exitAfterFlush();
  const events = new ConsoleEvents(client.connection, "viewer");
  events.follow([]);
  const printError = createNotePrinter();
  let isFailing = false;
  async function follow(): Promise<void> {
    await showNew();
    if (isFailing) printError("The inbox can be read again.");
    isFailing = false;
  }
  startPolling(follow, {
    everyMs: 1000,
    wakeOn: events.wakeOnBlocks(client.inbox.concerns),
    canWait: () => events.covers() && !client.inbox.items().some(isDueSoon),
    onError(error) {
      isFailing = true;
      printError(formatError(error));
    },
  });
}

function formatMessage(message: InboxMessage, newOwner?: string, saved?: SavedFile[]): string {
  const { envelope, pointer } = message;
  const files: SavedFile[] = saved ?? filesOf(message);
  const lines = files.map(describeSavedFile);
  const text = [markdownOf(message), ...lines].filter(Boolean).join("\n");
  const { from, thread, replyTo, history, context } = envelope;
  const notes = [
    describeBody(bodyOf(message)),
    newOwner && `new owner ${newOwner}`,
    thread && `thread ${JSON.stringify(thread)}`,
    replyTo && `reply to ${replyTo}`,
    history && `history ${history}`,
    context && `context ${context}`,
  ];
  return formatMessageBlock([from, formatIsoTime(pointer.time), pointer.root, ...notes], text);
}

function describeBody(body: RequestProtocolBody | undefined): string | undefined {
  if (!body) return undefined;
  const id = JSON.stringify(body.requestId);
  if (body.kind === "request") return `request ${id}`;
  if (body.kind === "cancel") return `cancels ${id}`;
  return `${body.state === "failed" ? "failure of" : "answer to"} ${id}`;
}

function formatCounts(items: InboxItem[]): string {
  const count = (wanted: InboxItem["state"]) => items.filter(({ state }) => state === wanted).length;
  return `${count("refused")} refused, ${count("pending")} pending`;
}
