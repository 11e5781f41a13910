import type { EndpointSettings } from "../endpoint";

export type AgentCardInput = {
  agent: string;
  url: string;
  settings: EndpointSettings;
  needsToken: boolean;
  inputModes?: string[];
};

function commonFields({ agent, settings, inputModes }: AgentCardInput) {
  const description = settings.description || `The A2A endpoint of ${agent}.`;
  const general = { id: "general", name: "General", description: "Takes a task in plain words.", tags: [] };
  const skills = settings.skills.length > 0 ? settings.skills : [general];
  return {
    name: settings.name || agent,
    description,
    version: "1.0.0",
    defaultInputModes: inputModes ?? ["text/plain", "application/json", "*/*"],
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

export function buildCardV10(input: AgentCardInput): object {
  const { url, needsToken } = input;
  return {
    ...commonFields(input),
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

function buildCardV03(input: AgentCardInput): object {
  return {
    ...commonFields(input),
    protocolVersion: "0.3.0",
    url: input.url,
    preferredTransport: "JSONRPC",
    capabilities: CAPABILITIES,
    // In 0.3, an extended card must require authentication.
    supportsAuthenticatedExtendedCard: input.needsToken,
    ...(input.needsToken && { securitySchemes: { bearer: BEARER_03 }, security: [{ bearer: [] }] }),
  };
}

/** A client that sends no version may speak 0.3 or 1.0, so its card has the fields of both. */
export function buildAgentCard(version: string | undefined, input: AgentCardInput): object {
  if (version) return version === "0.3" ? buildCardV03(input) : buildCardV10(input);
  const both = input.needsToken && { securitySchemes: { bearer: { ...BEARER_03, ...BEARER } } };
  return { ...buildCardV03(input), ...buildCardV10(input), ...both };
}
