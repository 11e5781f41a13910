import * as z from "zod";
import type { AgentCardSummary, CardProblem } from "../discovery";
import { MAX_SKILLS } from "../endpoint";
import type { Dialect } from "../task/events";
import { candidateUrls, isLocalHost } from "./addresses";
import { looseList as list, looseText as text } from "./lenient";
import { parseCardSecurity } from "./peer-auth";
import type { PeerEndpoint } from "./peer-endpoint";
import type { PeerCredential } from "./transport";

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
export const isAgentCard = (json: unknown): boolean =>
  ["skills", "capabilities", "supportedInterfaces", "protocolVersion"].some((field) => field in Object(json));

/** Parses a card that was found under `base` into what the UI shows, its problems, and its endpoint. */
export function checkAgentCard(
  json: unknown,
  base: URL,
  credential?: PeerCredential,
): { card: AgentCardSummary; problems: CardProblem[]; endpoint?: PeerEndpoint; advertisedPath?: string } {
  const card = cardSchema.parse(json);
  const problems: CardProblem[] = [];
  const addProblem = (text: string, blocks = false) =>
    void problems.push({ text: text.slice(0, 500), blocks });

  const offered = selectEndpoint(card);
  if (!offered)
    addProblem("It offers neither JSON-RPC nor REST, the two bindings that this console supports.", true);
  const advertised = offered && advertisedUrl(offered.url, base, addProblem);
  const [url = "", ...fallbacks] = advertised ? candidateUrls(advertised, base) : [];
  const isLocal = ({ hostname }: URL) => isLocalHost(hostname);
  const sameMachine = advertised && [advertised, base].every(isLocal) && advertised.port === base.port;
  if (advertised && !sameMachine && new URL(url).origin !== advertised.origin)
    addProblem(
      `Its card gives the address ${advertised.origin}, but was found at ${base.origin}, so calls go there first.`,
    );
  const { required: needsToken, auth, oauth, unsupported } = parseCardSecurity(json);
  const outputModes = card.defaultOutputModes.filter(({ length }) => length <= 100).slice(0, 20);
  const endpoint = offered && { ...offered, url, fallbacks, auth, outputModes, namesSender: true };
  if (unsupported) addProblem(`It asks for ${unsupported}, which this console does not support.`, needsToken);
  else if (needsToken && !credential)
    addProblem("It asks for a token, and none is stored for this peer.", true);
  if (oauth)
    addProblem(
      "It uses OAuth, and the console cannot get or renew an access token. It sends the peer's stored token as one.",
    );
  const origin = endpoint && new URL(endpoint.url).origin;
  if (origin && credential && credential.origin !== origin)
    addProblem(
      `It takes calls at ${origin}. The token is for ${credential.origin}, so it is not sent there.`,
      needsToken,
    );
  if (credential && origin?.startsWith("http:") && !isLocal(new URL(origin)))
    addProblem("It uses plain HTTP, so the network in between can read the token and the tasks.");

  const missing = (["name", "description", "version"] as const).filter((field) => !card[field].trim());
  if (missing.length > 0)
    addProblem(`Its card has no ${new Intl.ListFormat("en", { type: "disjunction" }).format(missing)}.`);
  if (card.skills.length === 0) addProblem("Its card lists no skills, so a caller cannot tell what it does.");

  return { card: toCardView(card), problems, endpoint, advertisedPath: advertised?.pathname };
}

const toCardView = ({ name, description, version, skills }: Card): AgentCardSummary => ({
  name: name.slice(0, 100),
  description: description.slice(0, 2000),
  version: version.slice(0, 50),
  skills: skills.slice(0, MAX_SKILLS).map((skill) => ({
    name: (skill.name || skill.id).slice(0, 100),
    description: skill.description.slice(0, 1000),
  })),
});

function selectEndpoint(card: Card): PeerEndpoint | undefined {
  const { url, protocolVersion, preferredTransport } = card;
  const older = [{ url, transport: preferredTransport || "JSONRPC" }, ...card.additionalInterfaces];
  const interfaces =
    card.supportedInterfaces.length > 0
      ? card.supportedInterfaces.map((each) => ({ ...each, protocolVersion: each.protocolVersion || "1.0" }))
      : older.map(({ url, transport }) => ({ url, protocolBinding: transport, protocolVersion, tenant: "" }));
  const endpoints = interfaces.flatMap(
    ({ url, protocolBinding, protocolVersion, tenant }): PeerEndpoint[] => {
      const dialect = dialectOf(protocolVersion);
      const endpoint = { url, dialect, tenant: tenant || undefined } as const;
      if (/^json-?rpc$/i.test(protocolBinding)) return [endpoint];
      if (!/^(http[+_]json|rest)$/i.test(protocolBinding)) return [];
      return [{ ...endpoint, dialect: dialect === "1.0" ? dialect : "0.3", rest: true }];
    },
  );
  const rank = ({ dialect, rest }: PeerEndpoint) => (dialect === "1.0" ? 0 : 2) + (rest ? 1 : 0);
  return endpoints.sort((a, b) => rank(a) - rank(b))[0];
}

/** The legacy plugin's card says 0.2.0, but it supports only the methods from before 0.2. */
function dialectOf(version: string): Dialect {
  if (/^v?[1-9]/.test(version)) return "1.0";
  return /^(0\.1(\.\d+)?|0\.2\.0)?$/.test(version) ? "legacy" : "0.3";
}

function advertisedUrl(advertised: string, base: URL, addProblem: (text: string) => void): URL {
  const url = advertised ? URL.parse(advertised, base.href) : null;
  if (url && /^https?:$/.test(url.protocol)) return url;
  addProblem(`Its card gives no HTTP address, so calls go to ${base.href}.`);
  return base;
}
