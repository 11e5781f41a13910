import * as z from "zod";
import { MOST_SKILLS } from "../model/endpoint";
import type { Dialect } from "../model/events";
import { callAddresses, isLocalHost } from "./addresses";
import type { Line } from "./line";
import { securityOf } from "./security";
import type { Credential } from "./transport";

/** `blocks` means that calls will fail because of this problem. */
export type CardProblem = { text: string; blocks: boolean };

export type CardView = {
  name: string;
  description: string;
  version: string;
  skills: { name: string; description: string }[];
};

const text = z.string().catch("");
const list = <T>(member: z.ZodType<T>) => z.array(member).catch([]);

const cardSchema = z.looseObject({
  name: text,
  description: text,
  version: text,
  skills: list(z.object({ id: text, name: text, description: text })),
  supportedInterfaces: list(
    z.object({ url: text, protocolBinding: text, protocolVersion: text, tenant: text }),
  ),
  url: text,
  protocolVersion: text,
  preferredTransport: text,
  additionalInterfaces: list(z.object({ url: text, transport: text })),
  defaultOutputModes: list(z.string()),
});
type Card = z.infer<typeof cardSchema>;

/** Many servers answer any path with JSON, so this looks for a field that only an agent card has. */
export const isCard = (json: unknown): boolean =>
  ["skills", "capabilities", "supportedInterfaces", "protocolVersion"].some((field) => field in Object(json));

/** Parses a card that was found under `base` into what the UI shows, its problems, and its endpoint. */
export function checkCard(
  json: unknown,
  base: URL,
  credential?: Credential,
): { card: CardView; problems: CardProblem[]; line?: Line; writtenPath?: string } {
  const card = cardSchema.parse(json);
  const problems: CardProblem[] = [];
  const note = (text: string, blocks = false) => void problems.push({ text: text.slice(0, 500), blocks });

  const offered = lineOf(card);
  if (!offered)
    note("It offers neither JSON-RPC nor REST, the two bindings that this console supports.", true);
  const written = offered && writtenAddress(offered.url, base, note);
  const [url = "", ...fallbacks] = written ? callAddresses(written, base) : [];
  const sameMachine =
    written && isLocalHost(written.hostname) && isLocalHost(base.hostname) && written.port === base.port;
  if (written && !sameMachine && new URL(url).origin !== written.origin)
    note(
      `Its card gives the address ${written.origin}, but was found at ${base.origin}, so calls go there first.`,
    );
  const { required: needsToken, auth, oauth, unsupported } = securityOf(json);
  const outputModes = card.defaultOutputModes.filter(({ length }) => length <= 100).slice(0, 20);
  const line = offered && { ...offered, url, fallbacks, auth, outputModes, namesSender: true };
  if (unsupported) note(`It asks for ${unsupported}, which this console does not support.`, needsToken);
  else if (needsToken && !credential) note("It asks for a token, and none is stored for this peer.", true);
  if (oauth)
    note(
      "It uses OAuth, and the console cannot get or renew an access token. It sends the peer's stored token as one.",
    );
  const origin = line && new URL(line.url).origin;
  if (origin && credential && credential.origin !== origin)
    note(
      `It takes calls at ${origin}. The token is for ${credential.origin}, so it is not sent there.`,
      needsToken,
    );
  if (credential && origin?.startsWith("http:") && !isLocalHost(new URL(origin).hostname))
    note("It uses plain HTTP, so the network in between can read the token and the tasks.");

  const missing = (["name", "description", "version"] as const).filter((field) => !card[field].trim());
  if (missing.length > 0)
    note(`Its card has no ${new Intl.ListFormat("en", { type: "disjunction" }).format(missing)}.`);
  if (card.skills.length === 0) note("Its card lists no skills, so a caller cannot tell what it does.");

  const shown = (said: string, most: number) => said.slice(0, most);
  const skills = card.skills.slice(0, MOST_SKILLS).map(({ id, name, description }) => ({
    name: shown(name || id, 100),
    description: shown(description, 1000),
  }));
  const view = { name: shown(card.name, 100), description: shown(card.description, 2000), skills };
  return {
    card: { ...view, version: shown(card.version, 50) },
    problems,
    line,
    writtenPath: written?.pathname,
  };
}

function lineOf(card: Card): Line | undefined {
  const { url, protocolVersion, preferredTransport } = card;
  const older = [{ url, transport: preferredTransport || "JSONRPC" }, ...card.additionalInterfaces];
  const interfaces =
    card.supportedInterfaces.length > 0
      ? card.supportedInterfaces.map((each) => ({ ...each, protocolVersion: each.protocolVersion || "1.0" }))
      : older.map(({ url, transport }) => ({ url, protocolBinding: transport, protocolVersion, tenant: "" }));
  const lines = interfaces.flatMap(({ url, protocolBinding, protocolVersion, tenant }): Line[] => {
    const dialect = dialectOf(protocolVersion);
    const line = { url, dialect, tenant: tenant || undefined } as const;
    if (/^json-?rpc$/i.test(protocolBinding)) return [line];
    if (!/^(http[+_]json|rest)$/i.test(protocolBinding)) return [];
    return [{ ...line, dialect: dialect === "1.0" ? dialect : "0.3", rest: true }];
  });
  const rank = ({ dialect, rest }: Line) => (dialect === "1.0" ? 0 : 2) + (rest ? 1 : 0);
  return lines.sort((a, b) => rank(a) - rank(b))[0];
}

/** The legacy plugin's card says 0.2.0, but it supports only the methods from before 0.2. */
function dialectOf(version: string): Dialect {
  if (/^v?[1-9]/.test(version)) return "1.0";
  return /^(0\.1(\.\d+)?|0\.2\.0)?$/.test(version) ? "legacy" : "0.3";
}

function writtenAddress(written: string, base: URL, note: (text: string) => void): URL {
  const url = written ? URL.parse(written, base.href) : null;
  if (url && /^https?:$/.test(url.protocol)) return url;
  note(`Its card gives no HTTP address, so calls go to ${base.href}.`);
  return base;
}
