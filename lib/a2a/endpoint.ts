import * as z from "zod";

const trimmedText = (maxLength: number) =>
  z.string().trim().max(maxLength, `expected at most ${maxLength} characters`);

/** Seconds. */
export const replyWindowField = z
  .number("expected a number of seconds")
  .positive("expected more than 0 seconds")
  .max(86_400, "expected at most a day");

export const skillSchema = z.object({
  id: trimmedText(100).min(1),
  name: trimmedText(100).min(1, "a skill needs a name"),
  description: trimmedText(1000),
  tags: z
    .array(z.string().trim().min(1).max(50, "a tag has at most 50 characters"))
    .max(20, "a skill has at most 20 tags"),
});
export type Skill = z.infer<typeof skillSchema>;

export const MAX_SKILLS = 50;

export const INBOUND_MODES = ["filter", "flag", "off"] as const;
export type InboundMode = (typeof INBOUND_MODES)[number];

/** What an agent's owner sets for its A2A endpoint. */
export const endpointSettingsSchema = z.object({
  enabled: z.boolean(),
  /** The card's name. Left empty, it is the agent's. */
  name: trimmedText(100),
  description: trimmedText(2000),
  skills: z.array(skillSchema).max(MAX_SKILLS),
  /** `null` means the console's default. */
  replyWindow: replyWindowField.nullable(),
  inbound: z.enum(INBOUND_MODES),
  /** Whether a message that is sent twice gives the same task. */
  deduplicate: z.boolean(),
  /** Whether local callers get in while no token exists. `null` means yes, unless one has ever existed. */
  localCallers: z.boolean().nullable(),
  turnsPerContext: z
    .int("expected a whole number")
    .min(1, "expected at least 1")
    .max(10_000, "expected at most 10,000"),
});
export type EndpointSettings = z.infer<typeof endpointSettingsSchema>;

export const DEFAULT_ENDPOINT_SETTINGS: EndpointSettings = {
  enabled: false,
  name: "",
  description: "",
  skills: [],
  replyWindow: null,
  inbound: "filter",
  deduplicate: true,
  localCallers: null,
  turnsPerContext: 50,
};

export const newTokenSchema = z.object({
  label: trimmedText(60)
    .min(1, "a token needs a label")
    .regex(/^\P{Cc}*$/u, "expected one line of text"),
  replyWindow: replyWindowField.optional(),
  /** For a trusted token, both guards flag what they find but change nothing. */
  trusted: z.boolean().optional(),
});
export type NewToken = z.infer<typeof newTokenSchema>;

export const tokenInfoSchema = z.object({
  id: z.string(),
  label: z.string(),
  createdAt: z.number(),
  replyWindow: z.number().nullable(),
  trusted: z.boolean(),
});
export type TokenInfo = z.infer<typeof tokenInfoSchema>;

/** The random suffix of a token's id. It distinguishes tokens that share a label. */
export const tokenSuffix = (id: string): string => `#${id.slice(-6)}`;

/** Who may call. After its last token is revoked, an endpoint admits `nobody` until its owner reopens it. */
const allowedCallersField = z.enum(["tokens", "local", "nobody"]);
export type AllowedCallers = z.infer<typeof allowedCallersField>;

export const endpointViewSchema = z.object({
  /** With a trailing slash, which some clients need in order to find the card. */
  url: z.string(),
  settings: endpointSettingsSchema,
  tokens: z.array(tokenInfoSchema),
  callers: allowedCallersField,
  /** Whether the console's `A2A_AUTH_TOKEN` setting is a valid token for this agent. */
  hasSettingsToken: z.boolean(),
  consoleReplyWindow: z.number(),
  runnerOnline: z.boolean(),
  paused: z.boolean(),
});
export type EndpointView = z.infer<typeof endpointViewSchema>;

/** The caller id of a local program that sends no token. */
export const LOCAL_CALLER = "local";

/** With this header, a local program keeps its tasks apart from those of other local callers. */
export const SENDER_HEADER = "x-hermes-sender";

export const isLocalCaller = (caller: string): boolean =>
  caller === LOCAL_CALLER || caller.startsWith(`${LOCAL_CALLER} `);

export const endpointPath = (name: string): string => `/api/a2a/${encodeURIComponent(name)}`;
