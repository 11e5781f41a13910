import * as z from "zod";
import { dialectField } from "./task/events";

/** `blocks` means that calls will fail because of this problem. */
const cardProblemSchema = z.object({ text: z.string(), blocks: z.boolean() });
export type CardProblem = z.infer<typeof cardProblemSchema>;

const described = z.object({ name: z.string(), description: z.string() });
const cardViewSchema = described.extend({ version: z.string(), skills: z.array(described) });
export type AgentCardSummary = z.infer<typeof cardViewSchema>;

/** What was found at a peer's address. */
export const discoverySchema = z.object({
  card: cardViewSchema.optional(),
  cardUrl: z.string().optional(),
  url: z.string().optional(),
  dialect: dialectField.optional(),
  problems: z.array(cardProblemSchema),
});
export type PeerDiscovery = z.infer<typeof discoverySchema>;
