import type { NetworkConnection } from "@/lib/client/chain/connection";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import { InvalidInputError } from "@/lib/protocol/errors";
import { parseName } from "@/lib/protocol/names";
import { DEFAULT_DEADLINE_SECONDS, MAX_DEADLINE_SECONDS } from "@/lib/protocol/request";
import type { AgentClient } from "./agent-client";
import { Asker } from "./asker";
import { toFileSources } from "./attachments";
import type { AskOptions, AskResult } from "./types";

type Client = AgentClient<NetworkConnection>;

/** The Unix time that is `seconds` from now. */
export function deadlineIn(seconds = DEFAULT_DEADLINE_SECONDS): number {
  if (seconds > 0 && seconds <= MAX_DEADLINE_SECONDS) return Math.ceil(Date.now() / 1000 + seconds);
  const message = `The deadline must be a number of seconds from now, up to ${MAX_DEADLINE_SECONDS}.`;
  throw new InvalidInputError("INVALID_ARGUMENT", message);
}

/** Runs `work` with an asker that the console's event stream wakes, if there is a console. */
async function withAsker<T>(client: Client, work: (asker: Asker) => Promise<T>): Promise<T> {
  const { connection } = client;
  const events = connection.session && new ConsoleEvents(connection, "runner");
  events?.follow([]);
  try {
    return await work(new Asker({ client, inbox: () => client.inbox, events }));
  } finally {
    events?.stop();
  }
}

export function askAndWait(
  client: Client,
  to: string,
  text: string,
  options: AskOptions,
): Promise<AskResult> {
  return withAsker(client, async (asker) => {
    options.signal?.throwIfAborted();
    const files = await toFileSources(client.agent.network.blobs, options.files);
    const request = { markdown: text, deadline: deadlineIn(options.deadline) };
    const { thread, onRequest: onReady } = options;
    return asker.wait(
      await asker.send(parseName(to), request, { thread, onReady, files, chainHistory: true }),
      options,
    );
  });
}

export function resumeAsk(client: Client, requestId: string, options: AskOptions): Promise<AskResult> {
  return withAsker(client, async (asker) => {
    const sent = await asker.find(requestId.trim());
    if (sent) return asker.wait(sent, options);
    const { name } = client.agent.identity;
    throw new InvalidInputError(
      "INVALID_ARGUMENT",
      `${name} has sent no request with the id "${requestId}".`,
    );
  });
}
