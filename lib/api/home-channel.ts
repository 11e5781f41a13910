import * as z from "zod";
import { authTokenField } from "./peers";
import { agentRoute } from "./route";

export const CHAT_SERVICES = ["telegram", "discord", "slack", "signal"] as const;
export type ChatService = (typeof CHAT_SERVICES)[number];

export const CHAT_SERVICE_NAMES: Record<ChatService, string> = {
  telegram: "Telegram",
  discord: "Discord",
  slack: "Slack",
  signal: "Signal",
};

export const serviceUrlField = z
  .string()
  .trim()
  .transform((url) => (url.includes("://") ? url : `http://${url}`).replace(/\/+$/, ""))
  .pipe(z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" }));

export const homeChannelSchema = z.object({
  service: z.enum(CHAT_SERVICES),
  /** A chat's or a channel's id. For Signal, a phone number, or `group:` and a group's id. */
  chat: z.string().trim().min(1, "expected the chat's id").max(200, "expected at most 200 characters"),
  /** The bot's token. If it is left out, the token stored for this service is kept. */
  token: authTokenField.optional(),
  /** For Signal: the URL of a signal-cli daemon, and the account that it sends from. */
  url: serviceUrlField.optional(),
  account: z.string().trim().max(100, "expected at most 100 characters").optional(),
  /** Whether to post every exchange. If false, only tasks that wait for a person are posted. */
  exchanges: z.boolean().default(true),
});
export type HomeChannel = z.infer<typeof homeChannelSchema>;

const response = z.object({
  // A channel from the console's settings is not held to the form's limits.
  channel: homeChannelSchema
    .omit({ token: true })
    .extend({ chat: z.string(), account: z.string().optional() })
    .nullable(),
  /** It comes from the console's settings, and cannot be changed in the dashboard. */
  fixed: z.boolean(),
  /** Why the last message did not go out. */
  error: z.string().nullable(),
});
export type HomeChannelView = z.infer<typeof response>;

export const homeChannelApi = {
  read: agentRoute("GET", "home", { response }),
  save: agentRoute("PUT", "home", { body: homeChannelSchema, response }),
  /** Changes only the fields that are given. */
  edit: agentRoute("PATCH", "home", {
    body: homeChannelSchema.extend({ exchanges: z.boolean() }).partial(),
    response,
  }),
  remove: agentRoute("DELETE", "home", { response }),
  test: agentRoute("POST", "home/test", { response: z.object({ sent: z.literal(true) }) }),
};
