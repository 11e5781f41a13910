import * as z from "zod";
import { filterText } from "../guards/inbound";
import { MOST_SKILLS } from "../model/endpoint";
import type { CardProblem, CardView } from "../model/peers";
import type { Line } from "./line";
import type { Credential } from "./transport";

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
  security: list(z.unknown()),
  securityRequirements: list(z.unknown()),
  authentication: z.object({ schemes: list(z.unknown()) }).catch({ schemes: [] }),
});
type Card = z.infer<typeof cardSchema>;

/** Many servers answer any path with some JSON, so this asks for a field that only a card has. */
export const isCard = (json: unknown): boolean =>
  ["skills", "capabilities", "supportedInterfaces", "protocolVersion"].some((field) => field in Object(json));

const ONLY_ITS_OWN = /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0|\[::\])$/;

/** A card as it is shown, what is wrong with it, and the line that it offers. `base` is the peer's own address. */
export function checkCard(
  json: unknown,
  base: URL,
  credential?: Credential,
): { card: CardView; problems: CardProblem[]; line?: Line } {
  const card = cardSchema.parse(json);
  const problems: CardProblem[] = [];
  const note = (text: string, blocks = false) => void problems.push({ text: text.slice(0, 500), blocks });

  const offered = lineOf(card);
  if (!offered) note("It offers neither JSON-RPC nor 1.0's REST, which are what this console speaks.", true);
  const line = offered && { ...offered, url: addressOf(offered.url, base, note) };
  const needsToken =
    card.security.length + card.securityRequirements.length + card.authentication.schemes.length > 0;
  if (needsToken && !credential) note("It asks for a token, and there is none for it here.", true);
  const origin = line && new URL(line.url).origin;
  if (origin && credential && credential.origin !== origin)
    note(
      `It takes calls at ${origin}. The token is for ${credential.origin}, so it is not sent there.`,
      needsToken,
    );
  if (credential && origin?.startsWith("http:") && !ONLY_ITS_OWN.test(new URL(origin).hostname))
    note("It uses plain HTTP, so the network in between can read the token and the tasks.");

  const missing = (["name", "description", "version"] as const).filter((field) => !card[field].trim());
  if (missing.length > 0)
    note(`Its card has no ${new Intl.ListFormat("en", { type: "disjunction" }).format(missing)}.`);
  if (card.skills.length === 0) note("Its card lists no skills, so a caller cannot tell what it does.");

  const shown = (said: string, most: number) => filterText(said.slice(0, most));
  const skills = card.skills.slice(0, MOST_SKILLS).map(({ id, name, description }) => ({
    name: shown(name || id, 100),
    description: shown(description, 1000),
  }));
  const view = { name: shown(card.name, 100), description: shown(card.description, 2000), skills };
  return { card: { ...view, version: shown(card.version, 50) }, problems, line };
}

function lineOf(card: Card): Line | undefined {
  const { url, protocolVersion, preferredTransport } = card;
  const older = [{ url, transport: preferredTransport || "JSONRPC" }, ...card.additionalInterfaces];
  const interfaces =
    card.supportedInterfaces.length > 0
      ? card.supportedInterfaces.map((each) => ({ ...each, protocolVersion: each.protocolVersion || "1.0" }))
      : older.map(({ url, transport }) => ({ url, protocolBinding: transport, protocolVersion, tenant: "" }));
  const lines = interfaces.flatMap(({ url, protocolBinding, protocolVersion, tenant }): Line[] => {
    const dialect = /^[1-9]/.test(protocolVersion) ? "1.0" : protocolVersion ? "0.3" : "legacy";
    const line = { url, dialect, tenant: tenant || undefined } as const;
    if (/^json-?rpc$/i.test(protocolBinding)) return [line];
    return /^http\+json$/i.test(protocolBinding) && dialect === "1.0" ? [{ ...line, rest: true }] : [];
  });
  return lines.find(({ dialect, rest }) => dialect === "1.0" && !rest) ?? lines[0];
}

function addressOf(written: string, base: URL, note: (text: string) => void): string {
  const url = written ? URL.parse(written, base.href) : null;
  if (!url || !/^https?:$/.test(url.protocol)) {
    note(`Its card gives no HTTP address, so calls go to ${base.href}.`);
    return base.href;
  }
  const local = ONLY_ITS_OWN.test(base.hostname);
  if (!ONLY_ITS_OWN.test(url.hostname) || (local && url.port !== base.port)) return url.href;
  if (!local)
    note(
      `Its card gives the address ${url.origin}, which works only on its own machine, so calls go to ${base.origin}.`,
    );
  return base.origin + url.pathname + url.search;
}
