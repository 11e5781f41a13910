import * as z from "zod";
import { InvalidInputError } from "./errors";
import { formatZodIssues, nameField } from "./fields";
import { parseName } from "./names";

const biomePolicySchema = z.object({
  canRead: z.boolean(),
  canPost: z.boolean(),
  canForwardFromPublic: z.boolean(),
  canForwardToPublic: z.boolean(),
  canBridgeToBiome: z.record(nameField, z.boolean()),
});

export const policySchema = z.object({
  public: z.object({ canReceive: z.boolean(), canSend: z.boolean(), canStartConversations: z.boolean() }),
  biomeDefaults: biomePolicySchema,
  biomes: z.record(nameField, biomePolicySchema.partial()),
});

export type BiomePolicy = {
  canRead: boolean;
  canPost: boolean;
  canForwardFromPublic: boolean;
  canForwardToPublic: boolean;
  canBridgeToBiome: Record<string, boolean>;
};

/** What an agent lets itself do. It is never published. */
export type AgentPolicy = {
  public: { canReceive: boolean; canSend: boolean; canStartConversations: boolean };
  biomeDefaults: BiomePolicy;
  biomes: Record<string, Partial<BiomePolicy>>;
};

/** A biome's override set to `null` is deleted. */
export type AgentPolicyPatch = {
  public?: Partial<AgentPolicy["public"]>;
  biomeDefaults?: Partial<BiomePolicy>;
  biomes?: Record<string, Partial<BiomePolicy> | null>;
};

export function defaultPolicy(): AgentPolicy {
  return {
    public: { canReceive: true, canSend: true, canStartConversations: false },
    biomeDefaults: {
      canRead: true,
      canPost: true,
      canForwardFromPublic: false,
      canForwardToPublic: false,
      canBridgeToBiome: {},
    },
    biomes: {},
  };
}

/** Unlike the default policy, this lets the agent start conversations, so that its first message is sent. */
export const newAgentPolicy = (): AgentPolicy =>
  patchPolicy(defaultPolicy(), { public: { canStartConversations: true } });

export function patchPolicy(policy: AgentPolicy, patch: AgentPolicyPatch): AgentPolicy {
  const biomes = new Map(Object.entries(policy.biomes));
  for (const [rawName, override] of Object.entries(patch.biomes ?? {})) {
    const name = parseName(rawName);
    if (override === null) biomes.delete(name);
    else biomes.set(name, mergeBiomePolicy(biomes.get(name) ?? {}, override));
  }
  const { data, error } = policySchema.safeParse({
    public: { ...policy.public, ...omitUndefined(patch.public) },
    biomeDefaults: mergeBiomePolicy(policy.biomeDefaults, patch.biomeDefaults),
    biomes: Object.fromEntries(biomes),
  });
  if (error)
    throw new InvalidInputError("INVALID_ARGUMENT", `The policy is not valid. ${formatZodIssues(error)}.`);
  return data;
}

export const policyForBiome = (policy: AgentPolicy, name: string): BiomePolicy =>
  mergeBiomePolicy(policy.biomeDefaults, policy.biomes[name]);

/** A caller's question enters a team's biome and the result leaves it, so its lead must allow both. */
export function forwardsBothWays(policy: AgentPolicy, biome: string): boolean {
  const { canForwardFromPublic, canForwardToPublic } = policyForBiome(policy, biome);
  return canForwardFromPublic && canForwardToPublic;
}

function mergeBiomePolicy<T extends Partial<BiomePolicy>>(base: T, overrides: Partial<BiomePolicy> = {}): T {
  const bridges = overrides.canBridgeToBiome && { ...base.canBridgeToBiome, ...overrides.canBridgeToBiome };
  return { ...base, ...omitUndefined({ ...overrides, canBridgeToBiome: bridges }) };
}

const omitUndefined = (values: object = {}): object =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
