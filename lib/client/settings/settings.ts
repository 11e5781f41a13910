import * as z from "zod";
import { isAcceptanceOf, type Relationship } from "@/lib/network/ownership/tenures";
import { type AgentPolicy, policySchema, starterPolicy } from "@/lib/protocol/policy";

const positionSchema = z.object({ block: z.int(), index: z.int() });

// Loose, so that a write keeps what a later release has added.
export const settingsSchema = z.looseObject({
  /** Missing until something seeds or changes it. */
  policy: policySchema.optional(),
  /** By peer, or by `#` and a biome's name, the place up to which every message counts as read. */
  readMarks: z.record(z.string(), positionSchema).default({}),
  /** By the same keys, what has been read after that place. */
  readRanges: z
    .record(z.string(), z.array(z.object({ from: positionSchema, to: positionSchema })))
    .optional(),
  /** What the user has decided about names and biomes. A runner answers only those that are accepted. */
  peers: z.record(z.string(), z.enum(["accepted", "blocked"])).default({}),
  /** By accepted name, the id of the relationship that was accepted. With none, it is the name's original one. */
  acceptedOwners: z.record(z.string(), z.string()).optional(),
  /** The same for the names that a runner has been given on its command line. */
  allowedOwners: z.record(z.string(), z.string()).optional(),
  /** Biomes to follow where the directory cannot find them. */
  biomes: z.array(z.string()).optional(),
  /** Biomes that the agent has left or declined. This outranks an acceptance, and lasts until it is undone. */
  leftBiomes: z.record(z.string(), z.boolean()).optional(),
  /** Whether the dashboard writes history chains. Missing until it is chosen. */
  chainHistory: z.boolean().optional(),
  /** When each field was last set, in milliseconds, by its path joined with spaces. The later change wins. */
  changedAt: z.record(z.string(), z.number()).optional(),
});

/** What follows an agent from device to device. The console keeps it, sealed to the agent's key. */
export type Settings = z.infer<typeof settingsSchema>;

export const defaultSettings = (): Settings => settingsSchema.parse({});

export const policyOf = ({ policy }: Settings): AgentPolicy => policy ?? starterPolicy();

export type Standing = Settings["peers"][string];

/** A block hides direct messages only. */
export const isBlocked = (settings: Settings | undefined, peer: string, biome: boolean): boolean =>
  !biome && settings?.peers[peer] === "blocked";

export const hasLeft = (settings: Settings | undefined, biome: string): boolean =>
  settings?.leftBiomes?.[biome] === true;

/** An acceptance is for one owner of a name. A block stays with the name, or a transfer would be a way around it. */
export const isAccepted = (
  { peers, acceptedOwners }: Pick<Settings, "peers" | "acceptedOwners">,
  peer: string,
  relationship: Relationship,
): boolean => peers[peer] === "accepted" && isAcceptanceOf(acceptedOwners?.[peer], relationship);
