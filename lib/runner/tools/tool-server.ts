import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { formatError } from "@/lib/network/errors";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { filesFromPaths } from "@/lib/sdk/node-files";
import type { ToolAccess } from "../backend";
import type { AgentTools } from "./agent-tools";
import { SOCKET_VARIABLE, TOKEN_VARIABLE, toolCallSchema } from "./tool-socket";

/** JSON writes a control character as six. */
const MAX_CALL_BYTES = 7 * LIMITS.textBytes;

const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** Serves running turns' tools to their programs, which so need no key. Only this user can open its socket. */
export class ToolServer {
  readonly #secret = randomBytes(32);
  readonly #turns = new Map<string, AgentTools>();
  readonly #command = [process.execPath, resolve(process.argv[1] ?? "")];
  #listening: Promise<string> | undefined;
  #close = () => {};

  /** Whoever has the returned token can use `tools` until `ended` aborts. A context always gets the same one. */
  async open(context: string, tools: AgentTools, ended: AbortSignal): Promise<ToolAccess> {
    const token = createHmac("sha256", this.#secret).update(context).digest("base64url");
    if (!ended.aborted) this.#turns.set(token, tools);
    ended.addEventListener("abort", () => this.#turns.delete(token));
    this.#listening ??= this.#listen();
    const binFolder = await this.#listening.catch((error: unknown) => {
      this.#listening = undefined;
      throw error;
    });
    const env = { [SOCKET_VARIABLE]: join(binFolder, "socket"), [TOKEN_VARIABLE]: token };
    return { env, binFolder, command: this.#command };
  }

  close(): void {
    this.#close();
  }

  async #listen(): Promise<string> {
    // A socket's path has at most 104 bytes, so it cannot be in the state folder.
    const folder = await mkdtemp(join(tmpdir(), "hermes-"));
    const script = `#!/bin/sh\nexec ${this.#command.map(shellQuote).join(" ")} "$@"\n`;
    await writeFile(join(folder, "hermes-console"), script, { mode: 0o700 });
    const server: Server = createServer(async (request, response) => {
      const hungUp = new AbortController();
      response.on("close", () => hungUp.abort());
      const reply = await this.#answer(request, hungUp.signal).then(
        (result) => ({ result }),
        (error: unknown) => ({ error: formatError(error) }),
      );
      response.end(JSON.stringify(reply));
    });
    await once(server.listen(join(folder, "socket")).unref(), "listening");
    this.#close = () => {
      server.close().closeAllConnections();
      rmSync(folder, { recursive: true, force: true });
    };
    return folder;
  }

  async #answer(request: IncomingMessage, signal: AbortSignal): Promise<unknown> {
    const tools = this.#turns.get(request.headers.authorization ?? "");
    if (!tools) throw new Error("This program's turn has ended, so it can ask nobody.");
    if (!(Number(request.headers["content-length"]) <= MAX_CALL_BYTES))
      throw new LimitError("The text is over the limit of 1 MiB.");
    const call = toolCallSchema.parse(await json(request));
    if (call.tool === "list") return tools.list();
    if (call.tool === "send") return tools.send({ ...call, files: await filesFromPaths(call.paths) });
    return { ...(await tools.wait(call.requestId, { signal, saveTo: call.saveTo })), sources: undefined };
  }
}
