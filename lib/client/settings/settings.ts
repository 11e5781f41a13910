import * as z from "zod";
import { acceptanceCovers, type OwnerPair } from "@/lib/network/ens/ownership/periods";
import { type AgentPolicy, newAgentPolicy, policySchema } from "@/lib/protocol/policy";

const positionSchema = z.object({ block: z.int(), index: z.int() });

const budgetSchema = z.object({ tokens: z.number().optional(), turns: z.number().optional() });
/** Daily limits. */
export type Budget = z.infer<typeof budgetSchema>;

// Loose, so that a write preserves fields that a later release has added.
export const settingsSchema = z.looseObject({
  /** Missing until something seeds or changes it. */
  policy: policySchema.optional(),
  /** The position up to which all messages are read, keyed by contact, or by `#` and a biome's name. */
  readMarks: z.record(z.string(), positionSchema).default({}),
  /** The ranges read after that position, with the same keys. */
  readRanges: z
    .record(z.string(), z.array(z.object({ from: positionSchema, to: positionSchema })))
    .optional(),
  /** The user's consent for each contact and biome. A runner answers only those that are accepted. */
  peers: z.record(z.string(), z.enum(["accepted", "blocked"])).default({}),
  /** The id of the relationship that was accepted, by name. If missing, it is the name's original one. */
  acceptedOwners: z.record(z.string(), z.string()).optional(),
  /** The same for the names that a runner has been given on its command line. */
  allowedOwners: z.record(z.string(), z.string()).optional(),
  /** The names that share a fleet file with the agent, each with its owner. Its runner keeps this current. */
  fleetNames: z.record(z.string(), z.string()).optional(),
  /** The names that an A2A caller's turns may ask, by the id of the caller's token, or `local`. */
  callerReach: z.record(z.string(), z.array(z.string())).optional(),
  budget: budgetSchema.optional(),
  /** The tools that need no approval, by their names in URL encoding. */
  allowedTools: z.record(z.string(), z.literal(true)).optional(),
  /** The time of the last event of each kind that the user has dismissed from Overview. */
  dismissed: z.record(z.string(), z.number()).optional(),
  /** Biomes to follow even if discovery does not find them. */
  biomes: z.array(z.string()).optional(),
  /** Biomes that the agent has left or declined. This overrides an acceptance until it is undone. */
  leftBiomes: z.record(z.string(), z.boolean()).optional(),
  /** Whether the dashboard writes history chains. Missing until it is chosen. */
  chainHistory: z.boolean().optional(),
  /** When each field was last set, in milliseconds, by its path joined with spaces. The later change wins. */
  changedAt: z.record(z.string(), z.number()).optional(),
});

/** An agent's settings, shared by all its devices. The console stores them, sealed to the agent's key. */
export type Settings = z.infer<typeof settingsSchema>;

export const defaultSettings = (): Settings => settingsSchema.parse({});

export const getPolicy = ({ policy }: Settings): AgentPolicy => policy ?? newAgentPolicy();

export type ConsentState = Settings["peers"][string];

/** Blocking hides direct messages only, not biome posts. */
export const isBlocked = (settings: Settings | undefined, contact: string, biome: boolean): boolean =>
  !biome && settings?.peers[contact] === "blocked";

export const hasLeftBiome = (settings: Settings | undefined, biome: string): boolean =>
  settings?.leftBiomes?.[biome] === true;

/** An acceptance applies to one owner of a name. A block stays with the name, even after a transfer. */
export const isAccepted = (
  { peers, acceptedOwners }: Pick<Settings, "peers" | "acceptedOwners">,
  contact: string,
  relationship: OwnerPair,
): boolean => peers[contact] === "accepted" && acceptanceCovers(acceptedOwners?.[contact], relationship);
