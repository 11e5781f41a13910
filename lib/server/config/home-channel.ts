import * as z from "zod";
import { CHAT_SERVICES, type ChatService, type HomeChannel, serviceUrlField } from "@/lib/api/home-channel";
import { authTokenField } from "@/lib/api/peers";

const text = z.string().optional();

export const homeChannelSettingsSchema = z.object({
  TELEGRAM_HOME_CHANNEL: text,
  TELEGRAM_BOT_TOKEN: authTokenField.optional(),
  TELEGRAM_API_URL: serviceUrlField.default("https://api.telegram.org"),
  DISCORD_HOME_CHANNEL: text,
  DISCORD_BOT_TOKEN: authTokenField.optional(),
  DISCORD_API_URL: serviceUrlField.default("https://discord.com/api/v10"),
  SLACK_HOME_CHANNEL: text,
  SLACK_BOT_TOKEN: authTokenField.optional(),
  SLACK_API_URL: serviceUrlField.default("https://slack.com/api"),
  SIGNAL_HOME_CHANNEL: text,
  SIGNAL_HTTP_URL: serviceUrlField.optional(),
  SIGNAL_ACCOUNT: text,
});
type HomeSettings = z.infer<typeof homeChannelSettingsSchema>;

const PREFIXES = { telegram: "TELEGRAM", discord: "DISCORD", slack: "SLACK", signal: "SIGNAL" } as const;

/** Returns the first service with a channel set. `needs` names the other variable that it requires. */
export function selectHomeChannelService(settings: Partial<Record<keyof HomeSettings, string>>) {
  const service = CHAT_SERVICES.find((each) => settings[`${PREFIXES[each]}_HOME_CHANNEL`]);
  if (!service) return undefined;
  const needs = service === "signal" ? "SIGNAL_HTTP_URL" : (`${PREFIXES[service]}_BOT_TOKEN` as const);
  return { service, needs, chat: settings[`${PREFIXES[service]}_HOME_CHANNEL`] ?? "" } as const;
}

/** Warns of each configured service that is unused: it has no channel, or another takes precedence. */
export function unusedHomeChannelWarnings(environment: Record<string, string | undefined>): string[] {
  const chosen = selectHomeChannelService(environment)?.service;
  return CHAT_SERVICES.filter((service) => service !== chosen).flatMap((service) => {
    const [channel, token] = [`${PREFIXES[service]}_HOME_CHANNEL`, `${PREFIXES[service]}_BOT_TOKEN`];
    if (chosen && environment[channel])
      return `${channel} is not used: there is one home channel, and ${PREFIXES[chosen]}_HOME_CHANNEL comes first.`;
    return environment[token] ? `${token} is not used, since ${channel} is not set.` : [];
  });
}

export function homeChannelFromSettings(settings: HomeSettings): HomeChannel | undefined {
  const chosen = selectHomeChannelService(settings);
  if (!chosen) return undefined;
  const { service, chat, needs } = chosen;
  const channel = { service, chat, exchanges: true };
  if (service === "signal") return { ...channel, url: settings[needs], account: settings.SIGNAL_ACCOUNT };
  return { ...channel, token: settings[needs] };
}

export const getChatApiUrls = (settings: HomeSettings): ChatApiUrls => ({
  telegram: settings.TELEGRAM_API_URL,
  discord: settings.DISCORD_API_URL,
  slack: settings.SLACK_API_URL,
});

export type ChatApiUrls = Record<Exclude<ChatService, "signal">, string>;
