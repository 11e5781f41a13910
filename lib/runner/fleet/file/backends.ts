import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isUrl, tryParsePeerAddress } from "@/lib/api/peers";
import { parseName } from "@/lib/protocol/names";
import { type BackendSpec, toProgram } from "../../backends/backend-spec";
import type { McpServerConfig } from "../../backends/chat/mcp-tools";
import { toApiBaseUrl } from "../../backends/openai";
import type { Program } from "../../backends/program/process-tree";
import type { FileEntry } from "./entry";
import type { BackendEntry, McpServerEntry } from "./schema";

const PROGRAM_KEYS = ["cwd", "env"];

/** The key that says what kind a back end is, and the keys that go with it. */
const BACKEND_KINDS = {
  openai: ["model", "apiKey", "session", "mcp", "maxSteps", "maxTokens"],
  command: PROGRAM_KEYS,
  rpc: PROGRAM_KEYS,
  acp: PROGRAM_KEYS,
  a2a: ["token"],
  dm: [],
};

const MCP_KINDS = { command: PROGRAM_KEYS, url: ["headers"] };

export function toBackendSpec(entry: BackendEntry, at: FileEntry): BackendSpec {
  const { timeout: timeoutSeconds, concurrency, ...rest } = entry;
  const limits = { timeoutSeconds, concurrency };
  const kind = kindOf(rest, BACKEND_KINDS, at);
  const here = at.child(kind);
  if (kind === "dm") return { ...limits, kind, name: here.parse(() => parseName(entry.dm ?? "")) };
  if (kind === "a2a") {
    const address = tryParsePeerAddress(entry.a2a ?? "") ?? here.fail("expected a URL or an ENS name.");
    return { ...limits, kind, address, token: readToken(entry.token, at.child("token")) };
  }
  if (kind !== "openai") return { ...limits, kind, program: readProgram(entry[kind], entry, kind, at) };
  const { model, maxSteps, maxTokens, mcp = {} } = entry;
  const servers = Object.entries(mcp).map(([name, server]) => [
    name,
    toMcpServer(server, at.child("mcp").child(name)),
  ]);
  return {
    ...limits,
    kind,
    url: toApiBaseUrl(readUrl(entry.openai, here)),
    key: readToken(entry.apiKey, at.child("apiKey")),
    session: readToken(entry.session, at.child("session")),
    mcp: Object.fromEntries(servers),
    model: model?.trim(),
    maxSteps,
    maxTokens,
  };
}

function toMcpServer({ approve = "writes", ...entry }: McpServerEntry, at: FileEntry): McpServerConfig {
  return kindOf(entry, MCP_KINDS, at) === "url"
    ? { approve, url: readUrl(entry.url, at.child("url")).href, headers: entry.headers }
    : { approve, program: readProgram(entry.command, entry, "command", at) };
}

/** A key of another kind is refused, because it would otherwise be ignored in silence. */
function kindOf<Kind extends string>(entry: object, kinds: Record<Kind, string[]>, at: FileEntry): Kind {
  const given = Object.entries(entry).flatMap(([key, value]) => (value === undefined ? [] : key));
  const names = Object.keys(kinds) as Kind[];
  const kind =
    names.find((name) => given.includes(name)) ?? at.fail(`expected one of the keys ${names.join(", ")}.`);
  const stray = given.find((key) => key !== kind && !kinds[kind].includes(key));
  return stray ? at.child(stray).fail(`it does not go with "${kind}".`) : kind;
}

function readProgram(
  words: string[] = [],
  { env = {}, cwd = "" }: Pick<BackendEntry, "env" | "cwd">,
  key: string,
  at: FileEntry,
): Program {
  const [command = ""] = words;
  const folder = at.resolve(cwd);
  if (!existsSync(folder)) at.child("cwd").fail(`there is no folder ${folder}.`);
  if (command.trim() === "" || (/\s/.test(command) && !existsSync(at.resolve(command))))
    at.child(key).fail("expected the program and its arguments as a list, such as [python3, agent.py].");
  const path = command.includes("/") ? resolve(at.resolve(command)) : command;
  return toProgram([path, ...words.slice(1)], env, folder);
}

function readUrl(typed = "", at: FileEntry): URL {
  const url = tryParsePeerAddress(typed);
  return url && isUrl(url)
    ? new URL(url)
    : at.fail("expected a URL with no password in it, such as http://127.0.0.1:8080.");
}

function readToken(typed: string | undefined, at: FileEntry): string | undefined {
  const token = typed?.trim();
  if (token && /^\$[A-Z_][A-Z\d_]*$/.test(token)) at.fail(`write the variable as \${${token.slice(1)}}.`);
  if (token && !/^[\x21-\x7e]+$/.test(token)) at.fail("expected printable ASCII with no spaces.");
  return token || undefined;
}
