import { parseDocument } from "yaml";
import { LimitError } from "@/lib/protocol/limits";
import { parseSeconds } from "./duration";
import { MAX_PEERS, type PeerInput, peerSchema } from "./peers";

const MAX_FILE_LENGTH = 1024 * 1024;

/** `notes` explains each entry that was skipped or only partly imported. No note quotes a token. */
export type PeerConfig = { peers: PeerInput[]; notes: string[] };

type Environment = Record<string, string | undefined>;

/** Keys are matched in any letter case, and with `-` for `_`. */
function getField(value: unknown, key: string): unknown {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.findLast(([name]) => name.trim().toLowerCase().replaceAll("-", "_") === key)?.[1];
}

const scalar = (value: unknown): string | undefined =>
  typeof value === "string" && !/^(|~|null)$/i.test(value.trim()) ? value.trim() : undefined;

const FIELD_NAMES: Record<string, string> = { address: "url", timeout: "time-out" };

function describeIssue({ path: [field], message }: { path: PropertyKey[]; message: string }): string {
  const name = FIELD_NAMES[String(field)] ?? String(field);
  return message.startsWith("expected ")
    ? `Its ${name} should be ${message.slice("expected ".length)}`
    : `It has no ${name}`;
}

/** Reads a Hermes Agent's `config.yaml`: the list `a2a.agents`, and newer versions' map `a2a_agents`. */
export function parsePeerConfig(text: string, environment: Environment = {}): PeerConfig {
  if (text.length > MAX_FILE_LENGTH) throw new LimitError("The file is over the limit of 1 MiB.");
  // Every value is read as text, or the token 0123e4 would become a number.
  const document = parseDocument(text.replace(/^\ufeff/, ""), {
    schema: "failsafe",
    merge: true,
    // Without this, `!env NAME` would be read as the text NAME.
    customTags: ["!env", "!ENV"].map((tag) => ({
      tag,
      resolve: (name: string) => (name.includes("$") ? name : `\${${name}}`),
    })),
    uniqueKeys: false,
  });
  const [error] = document.errors;
  // The library's own message quotes the line, which may hold a secret.
  if (error)
    throw new Error(
      `Line ${error.linePos?.[0].line} is not valid YAML in UTF-8 (${error.code.toLowerCase().replaceAll("_", " ")}).`,
    );
  const config: unknown = document.toJS();
  const entries = [getField(getField(config, "a2a"), "agents"), getField(config, "a2a_agents")].flatMap(
    (listed): [name: string | undefined, entry: unknown][] => {
      if (Array.isArray(listed)) return listed.map((entry) => [undefined, entry]);
      return typeof listed === "object" && listed !== null ? Object.entries(listed) : [];
    },
  );
  if (entries.length === 0) throw new Error("The file lists no peers, under a2a.agents or a2a_agents.");
  if (entries.length > MAX_PEERS) throw new LimitError(`The file is over the limit of ${MAX_PEERS} peers.`);

  const peers = new Map<string, PeerInput>();
  const notes: string[] = [];
  for (const [index, [key, entry]] of entries.entries()) {
    const name = scalar(getField(entry, "name")) ?? key;
    const note = (what: string) =>
      void notes.push(`${name ? `“${name.slice(0, 100)}”` : `Entry ${index + 1}`} ${what}.`);
    const peer = peerSchema.safeParse({ ...readPeerFields(entry, environment, note), name: name ?? "" });
    if (!peer.success) note(`is left out. ${peer.error.issues.map(describeIssue).join(". ")}`);
    else if (peers.has(peer.data.name.toLowerCase())) note("is listed twice, so only the first is used");
    else peers.set(peer.data.name.toLowerCase(), peer.data);
  }
  return { peers: [...peers.values()], notes };
}

// biome-ignore lint/suspicious/noTemplateCurlyInString: these are the file's ways to name a variable
const VARIABLE_FORMS = "${NAME} or ${env:NAME}";
/** Matches `VARIABLE_FORMS` with an optional `:-default`, or a whole value of `$NAME` or `env:NAME`. */
const VARIABLE = /\$\{\s*(?:env[:.]\s*)?(\w+)\s*(?::-([^{}]*))?\}|^(?:\$|env:)([A-Z_][A-Z\d_]*)$/g;
const TOKEN_KEYS = ["auth_token", "token", "bearer_token", "api_key"];

/** The token before variables are expanded, from whichever key holds it. A `*_env` key names a variable. */
function rawToken(entry: unknown): string | undefined {
  const auth = getField(entry, "auth");
  const found = [entry, auth].flatMap((parent) =>
    TOKEN_KEYS.map((key) => {
      const variable = scalar(getField(parent, `${key}_env`));
      return scalar(getField(parent, key)) ?? (variable && `\${${variable}}`);
    }),
  );
  const headers = getField(entry, "headers");
  const inHeaders = ["authorization", "x_api_key"].map((name) => scalar(getField(headers, name)));
  return [...found, ...inHeaders].find(Boolean);
}

function readPeerFields(entry: unknown, environment: Environment, note: (what: string) => void): object {
  function expandVariables(raw: string | undefined, what: string): string | undefined {
    if (raw === undefined) return undefined;
    // A reference that is not understood must not be sent to the peer as if it were the value.
    if (/\$[{(]|\{\{/.test(raw.replace(VARIABLE, ""))) {
      note(`has its ${what} in a reference other than ${VARIABLE_FORMS}. Enter it yourself`);
      return undefined;
    }
    let unset: string | undefined;
    const value = raw.replace(VARIABLE, (_, braced?: string, fallback?: string, bare?: string) => {
      const name = braced ?? bare ?? "";
      const given = (Object.hasOwn(environment, name) && environment[name]) || fallback;
      if (!given) unset ??= name;
      return given ?? "";
    });
    if (!unset) return value;
    note(`has its ${what} in the variable ${unset}, which is not set here. Enter it yourself`);
    return undefined;
  }
  const timeout = expandVariables(scalar(getField(entry, "timeout")), "time-out");
  const token = rawToken(entry);
  const auth = getField(entry, "auth");
  if (!token && auth && !/^(none|null|~)$/i.test(scalar(getField(auth, "type")) ?? scalar(auth) ?? ""))
    note("has auth settings with no token that can be read. Enter it yourself");
  return {
    address: expandVariables(scalar(getField(entry, "url") ?? entry), "URL") ?? "",
    description: scalar(getField(entry, "description")),
    timeout: timeout && parseSeconds(timeout),
    token: expandVariables(token, "token"),
  };
}
