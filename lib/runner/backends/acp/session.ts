import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import {
  type ActiveSession,
  type ClientConnection,
  client,
  type McpServer,
  methods,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { raceTimeout } from "@/lib/network/timeout";
import { version } from "@/package.json";
import { type ToolAccess, type TurnContext, TurnError, type TurnInput, type TurnResult } from "../../backend";
import type { PooledProcess } from "../program/process-pool";
import { describeExit, type ProcessTree, type Program, spawnProcessTree } from "../program/process-tree";
import { readLogLines } from "../program/program-log";
import type { ProgramInput } from "../program/turn-folder";
import { toPromptBlocks, unseenHistory } from "./prompt";
import { AcpTurn } from "./turn";

const START_TIMEOUT_SECONDS = 120;
/** How long the agent gets to exit after a cancel, or after its input closes. */
const SHUTDOWN_GRACE_MS = 1000;
const AUTH_REQUIRED = -32000;

type OpenSession = { session: ActiveSession; takesImages: boolean; hasSystemPrompt: boolean };

/** Every ACP agent takes MCP servers that speak on standard input and output. */
function toMcpServer({ command: [command = "", ...args], env }: ToolAccess): McpServer {
  const variables = Object.entries(env).map(([name, value]) => ({ name, value }));
  return { name: "hermes", command, args: [...args, "mcp"], env: variables };
}

/** One ACP agent's process, with the session of one conversation. So a cancel can end all that a turn started. */
export class AcpSession implements PooledProcess {
  readonly #tree: ProcessTree;
  readonly #connection: ClientConnection;
  readonly #exit: Promise<string>;
  #open: OpenSession | undefined;
  #turn: AcpTurn | undefined;
  #answered: TurnInput | undefined;
  #ending: Promise<void> | undefined;

  constructor(
    readonly program: Program,
    readonly workspace: string,
    readonly access?: ToolAccess,
  ) {
    this.#tree = spawnProcessTree(program);
    const { child } = this.#tree;
    this.#exit = once(child, "exit").then(
      ([code, killedBy]) => describeExit(code, killedBy),
      () => "could not be started",
    );
    // The agent's children may keep its output open after it exits.
    void this.#exit.then(() => this.end());
    readLogLines(child.stderr, program, (lines) => this.#turn?.log.add(lines));
    this.#connection = client({ name: "hermes-console" })
      .onRequest(
        methods.client.session.requestPermission,
        ({ params }) => this.#turn?.onPermissionRequest(params) ?? { outcome: { outcome: "cancelled" } },
      )
      .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream));
  }

  /** A session keeps its instructions and its history, so it is replaced when either no longer holds. */
  canTake({ instructions, history }: TurnInput): boolean {
    const answered = this.#answered;
    if (this.#ending || answered?.instructions !== instructions) return false;
    return unseenHistory(history, answered) !== undefined;
  }

  async runTurn(input: ProgramInput, turnContext: TurnContext): Promise<TurnResult> {
    const { signal } = turnContext;
    const turn = new AcpTurn(turnContext, this.program);
    this.#turn = turn;
    const cancel = () => void this.end();
    signal.addEventListener("abort", cancel);
    try {
      signal.throwIfAborted();
      const finish = await this.#prompt(input, turn);
      this.#answered = input;
      if (finish.state !== "completed") await this.end();
      return finish;
    } catch (error) {
      const failure = await this.#explain(error);
      await this.end();
      throw failure;
    } finally {
      signal.removeEventListener("abort", cancel);
      turn.log.end();
      this.#turn = undefined;
    }
  }

  /** Cancels the turn, closes the agent's input, and kills its process tree after a grace period. */
  end(): Promise<void> {
    const { child, end } = this.#tree;
    this.#ending ??= end(async () => {
      const sessionId = this.#turn && this.#open?.session.sessionId;
      const cancelling =
        sessionId && this.#connection.agent.notify(methods.agent.session.cancel, { sessionId });
      if (cancelling) await raceTimeout(SHUTDOWN_GRACE_MS, cancelling).catch(() => {});
      child.stdin.end();
      await raceTimeout(SHUTDOWN_GRACE_MS, this.#exit);
    }).finally(() => this.#connection.close());
    return this.#ending;
  }

  async #prompt(input: ProgramInput, turn: AcpTurn): Promise<TurnResult> {
    this.#open ??= await raceTimeout(1000 * START_TIMEOUT_SECONDS, this.#start(input));
    if (!this.#open) throw new TurnError(`The agent did not start within ${START_TIMEOUT_SECONDS} seconds.`);
    const { session, takesImages, hasSystemPrompt } = this.#open;
    const blocks = await toPromptBlocks(input, {
      instructions: this.#answered || hasSystemPrompt ? "" : input.instructions,
      history: (this.#answered && unseenHistory(input.history, this.#answered)) ?? input.history,
      takesImages,
    });
    // The prompt's response and its error also arrive through `nextUpdate`, after the updates before them.
    session.prompt(blocks).catch(() => {});
    for (;;) {
      const message = await session.nextUpdate();
      if (message.kind === "stop") return turn.finish(message.stopReason);
      turn.onUpdate(message.update);
    }
  }

  async #start({ instructions }: TurnInput): Promise<OpenSession> {
    const { agent } = this.#connection;
    const { protocolVersion, agentCapabilities } = await agent.request(methods.agent.initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "hermes-console", version },
    });
    if (protocolVersion !== PROTOCOL_VERSION)
      throw new TurnError(
        `The agent speaks version ${protocolVersion} of ACP, and this runner version ${PROTOCOL_VERSION}.`,
      );
    const hasSystemPrompt = Boolean(instructions && agentCapabilities?.sessionCapabilities?.systemPrompt);
    const session = await agent
      .buildSession({
        cwd: this.workspace,
        mcpServers: this.access ? [toMcpServer(this.access)] : [],
        ...(hasSystemPrompt && {
          systemPrompt: { mode: "append", content: [{ type: "text", text: instructions }] },
        }),
      })
      .start();
    return { session, hasSystemPrompt, takesImages: agentCapabilities?.promptCapabilities?.image ?? false };
  }

  /** The agent's own error may name local paths or accounts, so it goes to the runner's terminal only. */
  async #explain(error: unknown): Promise<TurnError> {
    if (error instanceof TurnError) return error;
    if (!(error instanceof RequestError)) {
      const how = (await raceTimeout(SHUTDOWN_GRACE_MS, this.#exit)) ?? "stopped speaking ACP";
      return new TurnError(`The agent ${how} before it finished the turn.`);
    }
    const detail =
      `The agent's error: ${error.message} ${error.data ? JSON.stringify(error.data) : ""}`.trim();
    this.program.onLog?.(`${detail}\n`);
    return new TurnError(
      error.code === AUTH_REQUIRED
        ? "The agent is not signed in. Its owner must sign in with the agent's own command."
        : "The agent reported an error. Its owner's log has the cause.",
    );
  }
}
