import { parseDocument } from "yaml";
import { describeIssues } from "@/lib/protocol/fields";
import { LimitError } from "@/lib/protocol/limits";
import { MOST_PEERS, type PeerInput, peerSchema } from "./peers";
import { secondsOf } from "./typed-time";

const LARGEST_FILE = 1024 * 1024;

/** `notes` has a sentence on each entry that was left out, or taken only in part. None quotes a token. */
export type PeerConfig = { peers: PeerInput[]; notes: string[] };

type Environment = Record<string, string | undefined>;

/** Keys are matched in any letter case, and with `-` for `_`. */
function member(value: unknown, key: string): unknown {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.findLast(([name]) => name.trim().toLowerCase().replaceAll("-", "_") === key)?.[1];
}

const scalar = (value: unknown): string | undefined =>
  typeof value === "string" && !/^(|~|null)$/i.test(value.trim()) ? value.trim() : undefined;

/** The peers in a Hermes Agent's `config.yaml`: the list `a2a.agents`, and the map `a2a_agents` of newer ones. */
export function parsePeerConfig(text: string, environment: Environment = {}): PeerConfig {
  if (text.length > LARGEST_FILE) throw new LimitError("The file is over the limit of 1 MiB.");
  // Every value is read as text, or the token 0123e4 would become a number.
  const document = parseDocument(text.replace(/^\ufeff/, ""), {
    schema: "failsafe",
    merge: true,
    uniqueKeys: false,
  });
  const [error] = document.errors;
  // The library's own message quotes the line, which may hold a secret.
  if (error)
    throw new Error(
      `Line ${error.linePos?.[0].line} is not valid YAML in UTF-8 (${error.code.toLowerCase().replaceAll("_", " ")}).`,
    );
  const config: unknown = document.toJS();
  const entries = [member(member(config, "a2a"), "agents"), member(config, "a2a_agents")].flatMap(
    (listed): [name: string | undefined, entry: unknown][] => {
      if (Array.isArray(listed)) return listed.map((entry) => [undefined, entry]);
      return typeof listed === "object" && listed !== null ? Object.entries(listed) : [];
    },
  );
  if (entries.length === 0) throw new Error("The file lists no peers, under a2a.agents or a2a_agents.");
  if (entries.length > MOST_PEERS) throw new LimitError(`The file is over the limit of ${MOST_PEERS} peers.`);

  const peers = new Map<string, PeerInput>();
  const notes: string[] = [];
  for (const [index, [key, entry]] of entries.entries()) {
    const name = scalar(member(entry, "name")) ?? key;
    const note = (what: string) =>
      void notes.push(`${name ? `“${name.slice(0, 100)}”` : `Entry ${index + 1}`} ${what}.`);
    const peer = peerSchema.safeParse({ ...fieldsOf(entry, environment, note), name: name ?? "" });
    if (!peer.success) note(`is left out. ${describeIssues(peer.error).replace("address:", "url:")}`);
    else if (peers.has(peer.data.name.toLowerCase())) note("is listed twice, and the first is taken");
    else peers.set(peer.data.name.toLowerCase(), peer.data);
  }
  return { peers: [...peers.values()], notes };
}

function fieldsOf(entry: unknown, environment: Environment, note: (what: string) => void): object {
  function expanded(value: unknown, what: string): string | undefined {
    const variables = [...(scalar(value) ?? "").matchAll(/\$\{(\w+)\}/g)].map(([, name = ""]) => name);
    const unset = variables.find((name) => !environment[name]);
    if (!unset) return scalar(value)?.replace(/\$\{(\w+)\}/g, (_, name) => environment[name] ?? "");
    note(`has its ${what} in the variable ${unset}, which is not set here. Enter it yourself`);
    return undefined;
  }
  const timeout = scalar(member(entry, "timeout"));
  return {
    address: expanded(member(entry, "url") ?? entry, "URL") ?? "",
    description: scalar(member(entry, "description")),
    timeout: timeout && secondsOf(timeout),
    token: expanded(scalar(member(entry, "auth_token")) ?? member(member(entry, "auth"), "token"), "token"),
  };
}
