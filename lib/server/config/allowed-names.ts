import * as z from "zod";
import { isLocalNetwork, isScripted, type NetworkConfig } from "@/lib/network/config";
import { tryNormalizeName } from "@/lib/protocol/names";
import { splitList } from "@/lib/protocol/text";

/** Each entry is a name, `*.name` for all of its subnames, or `*` for every name. */
export const allowedNamesField = z.string().transform((list, context) =>
  splitList(list).map((entry) => {
    if (entry === "*") return entry;
    const name = tryNormalizeName(entry.replace(/^(\*\.|@)/, ""));
    if (name && !entry.includes("*", 1) && entry.includes("."))
      return entry.startsWith("*.") ? `*.${name}` : name;
    context.addIssue({ code: "custom", message: `"${entry}" is not like alice.eth or *.alice.eth` });
    return z.NEVER;
  }),
);

export type AllowlistSource = { config: NetworkConfig; settings: { HERMES_ALLOWED_NAMES?: string[] } };

export const getAllowedNames = ({ config, settings }: AllowlistSource): string[] =>
  settings.HERMES_ALLOWED_NAMES ?? (isLocalNetwork(config) ? ["*"] : []);

/** Returns the most specific entry that allows `name` to host an endpoint and to upload, if any. */
export function findAllowlistEntry(source: AllowlistSource, name: string): string | undefined {
  if (isScripted(source.config, name)) return name;
  const entries = getAllowedNames(source);
  const parents = name.split(".").map((_, index, labels) => ["*", ...labels.slice(index + 1)].join("."));
  return [name, ...parents].find((candidate) => entries.includes(candidate));
}

export const notAllowedMessage = (name: string): string =>
  `This console does not serve ${name}. Its operator can add the name to HERMES_ALLOWED_NAMES.`;
