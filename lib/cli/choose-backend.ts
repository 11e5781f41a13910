import { dirname } from "node:path";
import which from "which";
import { authTokenField, isUrl, tryParsePeerAddress } from "@/lib/api/peers";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { readRecipientKey, readRecord } from "@/lib/network/ens/records";
import { parseName } from "@/lib/protocol/names";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Backend } from "@/lib/runner/backend";
import { a2aBackend } from "@/lib/runner/backends/a2a";
import { commandBackend } from "@/lib/runner/backends/command";
import { dmBackend } from "@/lib/runner/backends/dm";
import { findOnlyModel, openAiBackend, toApiBaseUrl } from "@/lib/runner/backends/openai";
import type { Program } from "@/lib/runner/backends/program/process-tree";
import { rpcBackend } from "@/lib/runner/backends/rpc";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { readEnvironment } from "@/lib/server/config/settings";
import { escapeControlChars } from "./output";

export type BackendOptions = {
  rpc?: boolean;
  openai?: string;
  model?: string;
  session?: string;
  a2a?: string;
  dm?: string;
  env: string[];
  stderrProgress?: boolean;
  concurrency?: number;
  timeout?: number;
};

export type BackendChoice = {
  concurrency: number;
  timeoutSeconds?: number;
  /** With `--dm`, the agent that turns are relayed to. Its messages are answers, and start no turns. */
  relaysTo?: string;
  open(client: AgentClient, journal: SqliteStore): Promise<Backend>;
};

/** Environment variables that nearly every program needs in order to start. */
const INHERITED_ENV = ["PATH", "HOME", "LANG", "TMPDIR"];
const DEFAULT_CONCURRENCY = 4;
const DM_TIMEOUT_SECONDS = 3600;

/** Selects the back end from the command line, and validates all that it can without the console. */
export async function chooseBackend(command: string[], options: BackendOptions): Promise<BackendChoice> {
  const { rpc, openai, model, session, a2a, dm, timeout: timeoutSeconds } = options;
  const backendCount = [command[0], openai, a2a, dm].filter((each) => each !== undefined).length;
  if (backendCount === 0 || (rpc && command.length === 0))
    throw new Error(
      "Name the program to run after --, as in: run --key FILE -- python3 agent.py. Or use --openai, --a2a or --dm.",
    );
  if (backendCount > 1) throw new Error("Choose one back end: a program, --openai, --a2a or --dm.");
  if ((model ?? session) !== undefined && openai === undefined)
    throw new Error("--model and --session go with --openai.");
  if (options.stderrProgress && command.length === 0)
    throw new Error("--stderr-progress goes with a program.");
  const limits = { concurrency: options.concurrency ?? DEFAULT_CONCURRENCY, timeoutSeconds };

  if (openai !== undefined) {
    const url = tryParsePeerAddress(openai);
    if (!url || !isUrl(url)) throw new Error("--openai takes a URL, such as http://127.0.0.1:8642/v1.");
    if (session !== undefined && !/^[\x21-\x7e]+$/.test(session))
      throw new Error("--session takes an id with no spaces.");
    const server = { url: toApiBaseUrl(new URL(url)), key: readSecretVariable("OPENAI_API_KEY") };
    const backend = openAiBackend({ ...server, session, model: model ?? (await findOnlyModel(server)) });
    return { ...limits, concurrency: session ? 1 : limits.concurrency, open: async () => backend };
  }
  if (a2a !== undefined) return { ...limits, open: (client, journal) => openA2a(a2a, client, journal) };
  if (dm !== undefined) {
    const name = parseName(dm);
    // An answer without `replyTo` can be matched to its question only if one question is open at a time.
    const concurrency = options.concurrency ?? 1;
    return {
      concurrency,
      timeoutSeconds: timeoutSeconds ?? DM_TIMEOUT_SECONDS,
      relaysTo: name,
      async open(client) {
        if (name === client.agent.identity.name) throw new Error("--dm must name another agent.");
        await readRecipientKey(client.agent.network, name);
        return dmBackend(client, name, { byOrder: concurrency === 1 });
      },
    };
  }
  const program = {
    ...(await resolveProgram(command, options.env)),
    stderrProgress: options.stderrProgress,
    onLog: (text: string) => process.stderr.write(escapeControlChars(text.replace(/\r\n?/g, "\n"))),
  };
  return {
    ...limits,
    open: async (_, { file }) => (rpc ? rpcBackend(program) : commandBackend(program, dirname(file))),
  };
}

function readSecretVariable(name: string): string | undefined {
  const value = authTokenField.optional().safeParse(readEnvironment()[name]);
  if (!value.success) throw new Error(`${name} must be printable ASCII with no spaces.`);
  return value.data;
}

async function openA2a(typed: string, client: AgentClient, journal: SqliteStore): Promise<Backend> {
  const address = tryParsePeerAddress(typed);
  const url =
    address && !isUrl(address)
      ? await readRecord(client.agent.network, address, RECORD_KEY.a2aEndpoint)
      : address;
  if (!url || !URL.canParse(url))
    throw new Error("--a2a takes a URL, or an ENS name that has published an A2A address.");
  const token = readSecretVariable("A2A_PEER_TOKEN");
  const credential = token ? { origin: new URL(url).origin, token } : undefined;
  const access = { allowPrivate: true, credential, senderKey: client.agent.identity.keys.secretKey };
  return a2aBackend(url, { access, journal, policy: () => client.policyForSending() });
}

async function resolveProgram([command = "", ...args]: string[], envEntries: string[]): Promise<Program> {
  if (!(await which(command, { nothrow: true })))
    throw new Error(
      `There is no program "${command}" that can be run here. A script needs its interpreter before it, or an executable path such as ./agent.py.`,
    );
  const chosen = envEntries.map((entry) => {
    const [name = "", ...value] = entry.split("=");
    if (value.length === 0 && process.env[name] === undefined)
      throw new Error(`--env ${name}: that variable is not set.`);
    return [name, value.length > 0 ? value.join("=") : process.env[name]];
  });
  const inherited = INHERITED_ENV.map((name) => [name, process.env[name]]);
  return { command, args, env: Object.fromEntries([...inherited, ...chosen]) };
}
