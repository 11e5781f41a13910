// Describes settings changes for the audit log, using the dashboard's labels. No secret is included.
import { type EndpointSettings, type Skill, type TokenInfo, tokenSuffix } from "@/lib/a2a/endpoint";
import { CHAT_SERVICE_NAMES, type HomeChannel } from "@/lib/api/home-channel";
import type { Peer, PeerEdit } from "@/lib/api/peers";

const MAX_QUOTED_LENGTH = 80;

/** Each field's label in the dashboard, and a formatter for its value. */
type Fields<T> = { [Key in keyof T]-?: [label: string, show: (value: T[Key]) => string] };

function quoted(text = ""): string {
  const characters = [...text.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")];
  const cut = characters.length > MAX_QUOTED_LENGTH ? "…" : "";
  return text ? `“${characters.slice(0, MAX_QUOTED_LENGTH).join("")}${cut}”` : "none";
}

const onOff = (on: boolean): string => (on ? "on" : "off");
const seconds = (value: number | null): string => (value === null ? "the default" : `${value} s`);
/** A URL's login and query may hold a secret. */
const stripUrlSecrets = (address = "none"): string =>
  address.replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//");

const joinSentences = (all: (string | false | undefined)[]): string => all.filter(Boolean).join(" ");

function describeFields<T extends object>(fields: Fields<T>, before: T, after: T): string[] {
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

function describeSkillChanges(before: Skill[], after: Skill[]): string[] {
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
    const withTagsAsText = (each: Skill) => ({ ...each, tags: each.tags.join(", ") });
    return describeFields(fields, withTagsAsText(old), withTagsAsText(skill));
  });
  return [...changed, ...removed.map(({ name }) => `Removed the skill ${quoted(name)}.`)];
}

/** Returns "" if nothing changed. */
export const describeEndpointChange = (before: EndpointSettings, after: EndpointSettings): string =>
  joinSentences([
    ...describeFields(ENDPOINT_FIELDS, before, after),
    ...describeSkillChanges(before.skills, after.skills),
  ]);

export function describeToken({ id, label, trusted, replyWindow }: TokenInfo): string {
  const name = `${label} ${tokenSuffix(id)}`;
  const details = [name, trusted && "trusted", replyWindow && `waits ${replyWindow} s`];
  return `${details.filter(Boolean).join(", ")}.`;
}

const PEER_FIELDS: Fields<Pick<Peer, "address" | "description" | "timeout">> = {
  address: ["Address", stripUrlSecrets],
  description: ["Description", quoted],
  timeout: ["Time-out", seconds],
};

export function describePeerChange(before: Peer | undefined, { name, token, ...edit }: PeerEdit): string {
  if (!before) return `Added ${name}, at ${stripUrlSecrets(edit.address)}${token ? ", with a token" : ""}.`;
  const changes = joinSentences([
    ...describeFields(PEER_FIELDS, before, { ...before, ...edit }),
    Boolean(token) && (before.hasToken ? "Token replaced." : "Token added."),
    token === null && before.hasToken && "Token deleted.",
  ]);
  return `${before.name}. ${changes || "Nothing changed."}`;
}

const HOME_FIELDS: Fields<HomeChannel> = {
  service: ["Service", (service) => CHAT_SERVICE_NAMES[service]],
  chat: ["Chat", quoted],
  token: ["Bot token", (token) => (token ? "set" : "none")],
  url: ["signal-cli address", stripUrlSecrets],
  account: ["Account", quoted],
  exchanges: ["Mirror every exchange", onOff],
};

/** Returns "" if nothing changed. */
export function describeHomeChannelChange(before?: HomeChannel, after?: HomeChannel): string {
  if (before && after) return joinSentences(describeFields(HOME_FIELDS, before, after));
  const channel = before ?? after;
  if (!channel) return "";
  return `${after ? "Connected" : "Disconnected"} ${CHAT_SERVICE_NAMES[channel.service]}, chat ${quoted(channel.chat)}.`;
}
