import * as z from "zod";
import { looseList as list, looseRecord, looseText as text } from "./lenient";

/** Where a request carries the peer's token. Without a `PeerAuth`, it is sent as a bearer token. */
export type PeerAuth = { in: "header" | "query" | "cookie"; name: string } | { in: "basic" };

export type CardSecurity = {
  required: boolean;
  auth?: PeerAuth;
  /** Its token comes from an OAuth flow, which the console does not run. */
  oauth?: boolean;
  /** Describes what the card asks for, if the console supports none of its schemes. */
  unsupported?: string;
};

type Scheme = Omit<CardSecurity, "required">;

const cardSchema = z.object({
  securitySchemes: looseRecord,
  security: list(looseRecord),
  securityRequirements: list(looseRecord),
  authentication: z.object({ schemes: list(text) }).catch({ schemes: [] }),
});
const fieldsSchema = z.object({ type: text, scheme: text, name: text, in: text, location: text });

const FIELD_NAME = /^[\w!#$%&'*+.^`|~-]{1,100}$/;
/** Headers that the request sets itself. A card must not override them. */
const RESERVED_HEADER =
  /^(host|accept|connection|upgrade|expect|te|a2a-version|(content|transfer|proxy)-.*)$/i;

/** 0.3 puts a scheme's kind in `type`, like OpenAPI. 1.0 nests the fields under a key named for the kind. */
function parseScheme(declared: unknown): Scheme {
  const own = looseRecord.parse(declared);
  const [wrapper, wrapped] = Object.entries(own).find(([key]) => key.endsWith("SecurityScheme")) ?? [];
  const { type, scheme, name, ...place } = fieldsSchema.parse(wrapper ? looseRecord.parse(wrapped) : own);
  const kind = wrapper?.replace("SecurityScheme", "") ?? type;
  if (/^api_?key$/i.test(kind)) {
    const where = (["header", "query", "cookie"] as const).find(
      (each) => each === (place.in || place.location || "header").toLowerCase(),
    );
    const usable = where && FIELD_NAME.test(name) && !(where === "header" && RESERVED_HEADER.test(name));
    if (usable) return { auth: { in: where, name } };
    return { unsupported: `an API key in ${place.in || place.location} "${name}"` };
  }
  if (/^(oauth2?|openIdConnect)$/i.test(kind)) return { oauth: true };
  if (/^(mtls|mutualTLS)$/i.test(kind)) return { unsupported: "a client certificate (mutual TLS)" };
  const method = /^http(Auth)?$/i.test(kind) ? scheme : kind;
  if (/^basic$/i.test(method)) return { auth: { in: "basic" } };
  return /^(bearer|jwt)?$/i.test(method) ? {} : { unsupported: `the authentication scheme "${method}"` };
}

/** Picks the first of a card's security alternatives that one stored token can satisfy. */
export function parseCardSecurity(json: unknown): CardSecurity {
  const { securitySchemes, security, securityRequirements, authentication } = cardSchema.parse(json);
  const requirements = [
    ...securityRequirements.map((each) => Object.keys(looseRecord.parse(each.schemes ?? each))),
    ...security.map((each) =>
      Object.keys(Array.isArray(each.schemes) ? each : looseRecord.parse(each.schemes ?? each)),
    ),
  ];
  const legacy = authentication.schemes.filter((type) => !/^(public|none)$/i.test(type));
  // An empty requirement means that anonymous callers are let in too.
  const required = requirements.length + legacy.length > 0 && requirements.every((names) => names.length > 0);
  const listed = requirements.filter((names) => names.length > 0);
  const alternatives = listed.length > 0 ? listed : Object.keys(securitySchemes).map((name) => [name]);
  function parseAlternative(names: string[]): Scheme {
    if (names.length > 1) return { unsupported: `several credentials at once (${names.join(", ")})` };
    return parseScheme(securitySchemes[names[0] ?? ""]);
  }
  const schemes = [
    ...alternatives.map(parseAlternative),
    // Cards from before 0.2 name no header for an API key.
    ...legacy.map((type) => parseScheme({ type, name: "X-API-Key" })),
  ];
  const usable = schemes.filter(({ unsupported }) => !unsupported);
  return { required, ...(usable.find(({ oauth }) => !oauth) ?? usable[0] ?? schemes[0]) };
}

export function applyPeerAuth(
  address: string,
  token: string,
  auth: PeerAuth | undefined,
): { url: string; headers: Record<string, string> } {
  if (!auth) return { url: address, headers: { authorization: `Bearer ${token}` } };
  if (auth.in === "basic") {
    // Base64 has no colon, so a token with one is a `user:password` that has yet to be encoded.
    const encoded = token.includes(":") ? Buffer.from(token).toString("base64") : token;
    return { url: address, headers: { authorization: `Basic ${encoded}` } };
  }
  if (auth.in === "header") return { url: address, headers: { [auth.name]: token } };
  if (auth.in === "cookie") return { url: address, headers: { cookie: `${auth.name}=${token}` } };
  const url = new URL(address);
  url.searchParams.set(auth.name, token);
  return { url: url.href, headers: {} };
}
