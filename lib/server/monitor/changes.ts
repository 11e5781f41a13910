// Describes settings changes for the audit log, using the dashboard's labels. No secret is included.
import { type EndpointSettings, type Skill, type TokenInfo, tokenMark } from "@/lib/a2a/model/endpoint";
import { type HomeChannel, SERVICE_NAMES } from "@/lib/a2a/model/home-channel";
import type { Peer, PeerEdit } from "@/lib/a2a/model/peers";

const MAX_QUOTED = 80;

/** Each field's label in the dashboard, and a formatter for its value. */
type Fields<T> = { [Key in keyof T]-?: [label: string, show: (value: T[Key]) => string] };

function quoted(text = ""): string {
  const characters = [...text.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")];
  const cut = characters.length > MAX_QUOTED ? "…" : "";
  return text ? `“${characters.slice(0, MAX_QUOTED).join("")}${cut}”` : "none";
}

const onOff = (on: boolean): string => (on ? "on" : "off");
const seconds = (value: number | null): string => (value === null ? "the default" : `${value} s`);
/** A URL's login and query may hold a secret. */
const publicPart = (address = "none"): string => address.replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//");

const sentences = (all: (string | false | undefined)[]): string => all.filter(Boolean).join(" ");

function differences<T extends object>(fields: Fields<T>, before: T, after: T): string[] {
  return (Object.keys(fields) as (keyof T)[]).flatMap((key) => {
    if (before[key] === after[key]) return [];
    const [label, show] = fields[key];
    const [from, to] = [show(before[key]), show(after[key])];
    return from === to ? `${label} changed.` : `${label}: ${from} → ${to}.`;
  });
}

const ENDPOINT_FIELDS: Fields<Omit<EndpointSettings, "skills">> = {
  enabled: ["Endpoint", onOff],
  inbound: ["Inbound guard", String],
  localCallers: ["Local callers", (open) => (open === null ? "the default" : open ? "let in" : "shut out")],
  replyWindow: ["Reply window", seconds],
  turnsPerContext: ["Messages in a conversation", String],
  deduplicate: ["One task for a repeated message", onOff],
  name: ["Name", quoted],
  description: ["Description", quoted],
};

function skillChanges(before: Skill[], after: Skill[]): string[] {
  const find = (skills: Skill[], { id }: Skill) => skills.find((skill) => skill.id === id);
  const removed = before.filter((skill) => !find(after, skill));
  const changed = after.flatMap((skill) => {
    const old = find(before, skill);
    if (!old) return `Added the skill ${quoted(skill.name)}.`;
    const fields: Fields<Record<"name" | "description" | "tags", string>> = {
      name: [`Skill ${quoted(old.name)}, name`, quoted],
      description: [`Skill ${quoted(old.name)}, what it does`, quoted],
      tags: [`Skill ${quoted(old.name)}, tags`, quoted],
    };
    return differences(
      fields,
      { ...old, tags: old.tags.join(", ") },
      { ...skill, tags: skill.tags.join(", ") },
    );
  });
  return [...changed, ...removed.map(({ name }) => `Removed the skill ${quoted(name)}.`)];
}

/** Returns "" if nothing changed. */
export const describeEndpointChange = (before: EndpointSettings, after: EndpointSettings): string =>
  sentences([...differences(ENDPOINT_FIELDS, before, after), ...skillChanges(before.skills, after.skills)]);

export function describeToken({ id, label, trusted, replyWindow }: TokenInfo): string {
  const facts = [`${label} ${tokenMark(id)}`, trusted && "trusted", replyWindow && `waits ${replyWindow} s`];
  return `${facts.filter(Boolean).join(", ")}.`;
}

const PEER_FIELDS: Fields<Pick<Peer, "address" | "description" | "timeout">> = {
  address: ["Address", publicPart],
  description: ["Description", quoted],
  timeout: ["Time-out", seconds],
};

export function describePeerChange(before: Peer | undefined, { name, token, ...edit }: PeerEdit): string {
  if (!before) return `Added ${name}, at ${publicPart(edit.address)}${token ? ", with a token" : ""}.`;
  const changes = sentences([
    ...differences(PEER_FIELDS, before, { ...before, ...edit }),
    Boolean(token) && (before.hasToken ? "Token replaced." : "Token added."),
    token === null && before.hasToken && "Token deleted.",
  ]);
  return `${before.name}. ${changes || "Nothing changed."}`;
}

const HOME_FIELDS: Fields<HomeChannel> = {
  service: ["Service", (service) => SERVICE_NAMES[service]],
  chat: ["Chat", quoted],
  token: ["Bot token", (token) => (token ? "set" : "none")],
  url: ["signal-cli address", publicPart],
  account: ["Account", quoted],
  exchanges: ["Mirror every exchange", onOff],
};

/** Returns "" if nothing changed. */
export function describeHomeChange(before?: HomeChannel, after?: HomeChannel): string {
  if (before && after) return sentences(differences(HOME_FIELDS, before, after));
  const channel = before ?? after;
  if (!channel) return "";
  return `${after ? "Connected" : "Disconnected"} ${SERVICE_NAMES[channel.service]}, chat ${quoted(channel.chat)}.`;
}
