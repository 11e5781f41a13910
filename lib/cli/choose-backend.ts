import { authTokenField, isUrl, tryParsePeerAddress } from "@/lib/api/peers";
import { parseName } from "@/lib/protocol/names";
import { assertProgramExists, type BackendSpec, toProgram } from "@/lib/runner/backends/backend-spec";
import { findOnlyModel, toApiBaseUrl } from "@/lib/runner/backends/openai";
import { readEnvironment } from "@/lib/server/config/settings";

export type BackendOptions = {
  rpc?: boolean;
  acp?: boolean;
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

/** Selects the back end from the command line, and validates all that it can without the console. */
export async function chooseBackend(command: string[], options: BackendOptions): Promise<BackendSpec> {
  const { rpc, acp, openai, model, session, a2a, dm, stderrProgress } = options;
  const backendCount = [command[0], openai, a2a, dm].filter((each) => each !== undefined).length;
  if (backendCount === 0 || ((rpc || acp) && command.length === 0))
    throw new Error(
      "Name the program to run after --, as in: run --key FILE -- python3 agent.py. Or use --openai, --a2a or --dm.",
    );
  if (backendCount > 1) throw new Error("Choose one back end: a program, --openai, --a2a or --dm.");
  if (rpc && acp) throw new Error("A program speaks --rpc or --acp, not both.");
  if ((model ?? session) !== undefined && openai === undefined)
    throw new Error("--model and --session go with --openai.");
  if (stderrProgress && (command.length === 0 || acp))
    throw new Error("--stderr-progress goes with a program, and not with --acp.");
  const limits = { concurrency: options.concurrency, timeoutSeconds: options.timeout };

  if (openai !== undefined) {
    const url = tryParsePeerAddress(openai);
    if (!url || !isUrl(url)) throw new Error("--openai takes a URL, such as http://127.0.0.1:8642/v1.");
    if (session !== undefined && !/^[\x21-\x7e]+$/.test(session))
      throw new Error("--session takes an id with no spaces.");
    const server = { url: toApiBaseUrl(new URL(url)), key: readSecretVariable("OPENAI_API_KEY") };
    return { ...limits, ...server, kind: "openai", session, model: model ?? (await findOnlyModel(server)) };
  }
  if (a2a !== undefined) {
    const address = tryParsePeerAddress(a2a);
    if (!address) throw new Error("--a2a takes a URL, or an ENS name that has published an A2A address.");
    return { ...limits, kind: "a2a", address, token: readSecretVariable("A2A_PEER_TOKEN") };
  }
  if (dm !== undefined) return { ...limits, kind: "dm", name: parseName(dm) };
  const program = {
    ...toProgram(command, Object.fromEntries(options.env.map(parseEnvEntry))),
    stderrProgress,
  };
  await assertProgramExists(program);
  return { ...limits, kind: rpc ? "rpc" : acp ? "acp" : "command", program };
}

function readSecretVariable(name: string): string | undefined {
  const value = authTokenField.optional().safeParse(readEnvironment()[name]);
  if (!value.success) throw new Error(`${name} must be printable ASCII with no spaces.`);
  return value.data;
}

function parseEnvEntry(entry: string): [name: string, value: string] {
  const [name = "", ...given] = entry.split("=");
  const value = given.length > 0 ? given.join("=") : process.env[name];
  if (value === undefined) throw new Error(`--env ${name}: that variable is not set.`);
  return [name, value];
}
