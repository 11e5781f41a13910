import type { EndpointSettings } from "../model/endpoint";

export type CardFacts = { agent: string; url: string; settings: EndpointSettings; needsToken: boolean };

function common({ agent, settings }: CardFacts) {
  const description = settings.description || `The A2A endpoint of ${agent}.`;
  const general = { id: "general", name: "General", description: "Takes a task in plain words.", tags: [] };
  const skills = settings.skills.length > 0 ? settings.skills : [general];
  return {
    name: settings.name || agent,
    description,
    version: "1.0.0",
    defaultInputModes: ["text/plain", "application/json", "*/*"],
    defaultOutputModes: ["text/plain", "application/json"],
    // The specification requires a description and at least one tag for each skill.
    skills: skills.map((skill) => ({
      ...skill,
      description: skill.description || skill.name,
      tags: skill.tags.length > 0 ? skill.tags : [skill.id],
    })),
  };
}

const CAPABILITIES = { streaming: true, pushNotifications: true };
const BEARER = { httpAuthSecurityScheme: { scheme: "Bearer" } };
const BEARER_03 = { type: "http", scheme: "bearer" };

export function card10(facts: CardFacts): object {
  const { url, needsToken } = facts;
  return {
    ...common(facts),
    supportedInterfaces: [
      { url, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      { url, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
      { url, protocolBinding: "JSONRPC", protocolVersion: "0.3" },
    ],
    capabilities: { ...CAPABILITIES, extendedAgentCard: true },
    ...(needsToken && {
      securitySchemes: { bearer: BEARER },
      securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    }),
  };
}

function card03(facts: CardFacts): object {
  return {
    ...common(facts),
    protocolVersion: "0.3.0",
    url: facts.url,
    preferredTransport: "JSONRPC",
    capabilities: CAPABILITIES,
    // In 0.3, an extended card must require authentication.
    supportsAuthenticatedExtendedCard: facts.needsToken,
    ...(facts.needsToken && { securitySchemes: { bearer: BEARER_03 }, security: [{ bearer: [] }] }),
  };
}

/** A client that sends no version may speak 0.3 or 1.0, so its card has the fields of both. */
export function cardFor(version: string | undefined, facts: CardFacts): object {
  if (version) return version === "0.3" ? card03(facts) : card10(facts);
  const both = facts.needsToken && { securitySchemes: { bearer: { ...BEARER_03, ...BEARER } } };
  return { ...card03(facts), ...card10(facts), ...both };
}
