import { dirname, resolve } from "node:path";
import which from "which";
import { isUrl } from "@/lib/api/peers";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { readRecipientKey, readRecord } from "@/lib/network/ens/records";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { AgentClient } from "@/lib/sdk/agent-client";
import type { AgentLog } from "../agent-log";
import type { Backend } from "../backend";
import { a2aBackend } from "./a2a";
import { acpBackend } from "./acp";
import { chooseWorkspace } from "./acp/workspace";
import type { ChatBackendOptions } from "./chat/completion";
import { commandBackend } from "./command";
import { dmBackend } from "./dm";
import { findOnlyModel, openAiBackend } from "./openai";
import type { Program } from "./program/process-tree";
import { rpcBackend } from "./rpc";

/** A back end as plain data, from the flags of `run` or from a fleet file. */
export type BackendSpec = { concurrency?: number; timeoutSeconds?: number } & (
  | { kind: "command" | "rpc" | "acp"; program: Program }
  | ({ kind: "openai"; model?: string } & Omit<ChatBackendOptions, "model">)
  | { kind: "a2a"; address: string; token?: string }
  | { kind: "dm"; name: string }
);

export type OpenBackend = {
  backend: Backend;
  concurrency: number;
  timeoutSeconds?: number;
  /** For `dm`, the agent that turns are relayed to. Its messages are answers, and start no turns. */
  relaysTo?: string;
};

type BackendHost = { client: AgentClient; journal: SqliteStore; secrets: string[]; events: EventHub } & Pick<
  AgentLog,
  "onLog" | "onNotice"
>;

/** Environment variables that nearly every program needs in order to start. */
const INHERITED_ENV = ["PATH", "HOME", "LANG", "TMPDIR"];
const DEFAULT_CONCURRENCY = 4;
const DM_TIMEOUT_SECONDS = 3600;

export function toProgram([command = "", ...args]: string[], env: Program["env"], cwd?: string): Program {
  const inherited = INHERITED_ENV.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return { command, args, cwd, env: { ...Object.fromEntries(inherited), ...env } };
}

export async function assertProgramExists({ command, cwd = "", env }: Program): Promise<void> {
  const path = command.includes("/") ? resolve(cwd, command) : command;
  if (await which(path, { nothrow: true, path: env.PATH })) return;
  throw new Error(
    `There is no program "${command}" that can be run here. A script needs its interpreter before it, or an executable path such as ./agent.py.`,
  );
}

/** Opens a back end for one agent. Agents share no process or connection, so one cannot hold up another. */
export async function openBackend(spec: BackendSpec, host: BackendHost): Promise<OpenBackend> {
  const { journal, onLog } = host;
  const limits = {
    concurrency: spec.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutSeconds: spec.timeoutSeconds,
  };
  if (spec.kind === "dm") return openDm(spec, host);
  if (spec.kind === "a2a") return { ...limits, backend: await openA2a(spec, host) };
  if (spec.kind === "openai") {
    const backend = openAiBackend({
      ...spec,
      onLog,
      model: spec.model ?? (await findOnlyModel(spec, '"model"')),
    });
    return { ...limits, concurrency: spec.session ? 1 : limits.concurrency, backend };
  }
  await assertProgramExists(spec.program);
  const program = { ...spec.program, onLog };
  if (spec.kind === "command")
    return { ...limits, backend: await commandBackend(program, dirname(journal.file)) };
  if (spec.kind === "rpc") return { ...limits, backend: await rpcBackend(program, dirname(journal.file)) };
  const { folder, isOwn } = chooseWorkspace(program.cwd ?? ".", host.secrets, dirname(journal.file));
  if (isOwn)
    host.onNotice(
      `The coding agent works in ${folder}, because the folder that it starts in holds a key file.`,
    );
  return { ...limits, backend: await acpBackend(program, folder, dirname(journal.file)) };
}

async function openDm(
  spec: BackendSpec & { kind: "dm" },
  { client, events }: BackendHost,
): Promise<OpenBackend> {
  // An answer without `replyTo` can be matched to its question only if one question is open at a time.
  const { name, concurrency = 1, timeoutSeconds = DM_TIMEOUT_SECONDS } = spec;
  if (name === client.agent.identity.name)
    throw new Error("An agent cannot relay to itself. Name another agent.");
  await readRecipientKey(client.agent.network, name);
  const backend = dmBackend(client, name, { byOrder: concurrency === 1, events });
  return { backend, concurrency, timeoutSeconds, relaysTo: name };
}

async function openA2a(
  { address, token }: BackendSpec & { kind: "a2a" },
  { client, journal }: BackendHost,
): Promise<Backend> {
  const { network, identity } = client.agent;
  const url = isUrl(address) ? address : await readRecord(network, address, RECORD_KEY.a2aEndpoint);
  if (!url || !URL.canParse(url)) throw new Error(`${address} has not published an A2A address.`);
  const credential = token ? { origin: new URL(url).origin, token } : undefined;
  const access = { allowPrivate: true, credential, senderKey: identity.keys.secretKey };
  return a2aBackend(url, { access, journal, policy: () => client.policyForSending() });
}
