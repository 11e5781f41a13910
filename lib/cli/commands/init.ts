import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import { printLine, printNote } from "../output";

const ANIMA = "You are a helpful assistant. Answer briefly, and say when you are not sure.\n";

const formatFleetFile = (
  url: string,
  label: string,
): string => `# yaml-language-server: $schema=${url}/fleet.schema.json
# "hermes-console up" creates and runs what is listed here. Edits take effect while it runs.
console: ${url}

backends:
  # Any program can answer: it reads the prompt, and writes the reply.
  shout:
    command: [tr, a-z, A-Z]

  # A model, on any server with a chat-completions API. This is Ollama's address.
  model:
    openai: http://127.0.0.1:11434/v1
    model: llama3.2
    # apiKey: \${MODEL_KEY}  # from the environment, or the .env beside this file
    # mcp:
    #   docs: { command: [mcp-server-filesystem, ./docs] }

agents:
  ${label}.eth:
    backend: shout  # change it to "model" once that is running
    anima: ${label}.md  # its private instructions
    description: Answers questions
    # allow: [you.eth]  # other names whose sealed messages it answers
`;

/** Writes a small fleet file that works as it is, and its agent's Anima. */
export function initCommand(path: string, { url = DEFAULT_CONSOLE_URL }: { url?: string }): void {
  if (existsSync(path)) throw new Error(`${path} already exists, and is never overwritten.`);
  // The suffix keeps the name free on a console that others use too.
  const label = `helper-${randomBytes(2).toString("hex")}`;
  const contents = formatFleetFile(parseConsoleUrl(url), label);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(join(dirname(path), `${label}.md`), ANIMA, { flag: "wx" });
  writeFileSync(path, contents, { flag: "wx" });
  printLine(path);
  printNote(`It lists one agent, ${label}.eth. To create and run it: hermes-console up ${path}`);
}
