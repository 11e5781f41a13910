import * as z from "zod";
import { open, type Reach, readJson, retryAfterMs } from "@/lib/a2a/guards/outgoing";
import { type HomeChannel, SERVICE_NAMES, type Service } from "@/lib/a2a/model/home-channel";
import { explain } from "@/lib/network/errors";
import { version } from "@/package.json";

export type ApiUrls = Record<Exclude<Service, "signal">, string>;

/** Why a message was not sent. `retryMs` is set if the failure is transient. */
export type Failure = { error: string; retryMs?: number };

type Post = { url: string; headers?: Record<string, string>; json: object };
type Refusal = { why?: string; waitSeconds?: number; passing?: boolean };

type Dialect = {
  /** The maximum text length, as counted by `measure`. */
  limit: number;
  measure?(text: string): number;
  escape?(text: string): string;
  request(channel: HomeChannel, text: string, more: { id: string; apis: ApiUrls }): Post;
  /** Extracts the error from a response body, or returns undefined on success. */
  refusal(json: unknown): Refusal | undefined;
};

const words = z.string().optional().catch(undefined);
const seconds = z.number().optional().catch(undefined);

const telegramAnswer = z.object({
  ok: z.boolean(),
  description: words,
  parameters: z.object({ retry_after: seconds, migrate_to_chat_id: z.number().optional() }).optional(),
});
const discordAnswer = z.object({ id: words, message: words, retry_after: seconds });
const slackAnswer = z.object({ ok: z.boolean(), error: words });
const signalResults = z.object({ results: z.array(z.object({ type: words, retryAfterSeconds: seconds })) });
const signalAnswer = z.object({
  error: z
    .object({
      code: z.number(),
      message: words,
      data: z.object({ response: signalResults }).optional().catch(undefined),
    })
    .optional(),
  result: z.unknown().optional(),
});

const SLACK_PASSING = [
  "ratelimited",
  "rate_limited",
  "service_unavailable",
  "internal_error",
  "request_timeout",
];
const SIGNAL_PASSING = { io: -3, rateLimit: -5 };
const SUPPRESS_EMBEDS = 4;

const DIALECTS: Record<Service, Dialect> = {
  telegram: {
    limit: 4096,
    request: ({ chat, token }, text, { apis }) => ({
      url: `${apis.telegram}/bot${encodeURIComponent(token ?? "").replace("%3A", ":")}/sendMessage`,
      json: { chat_id: chat, text, link_preview_options: { is_disabled: true } },
    }),
    refusal(json) {
      const { ok, description, parameters } = telegramAnswer.safeParse(json).data ?? {};
      const moved =
        parameters?.migrate_to_chat_id && `The group's id is now ${parameters.migrate_to_chat_id}.`;
      return ok ? undefined : { why: moved || description, waitSeconds: parameters?.retry_after };
    },
  },
  discord: {
    limit: 2000,
    escape: (text) => text.replace(/[\\*_~|`<>#[\]]/g, "\\$&"),
    request: ({ chat, token }, content, { id, apis }) => ({
      url: `${apis.discord}/channels/${encodeURIComponent(chat)}/messages`,
      headers: { authorization: `Bot ${token}`, "user-agent": `DiscordBot (hermes-console, ${version})` },
      // The nonce makes a retry idempotent.
      json: {
        content,
        allowed_mentions: { parse: [] },
        flags: SUPPRESS_EMBEDS,
        nonce: id.slice(-25),
        enforce_nonce: true,
      },
    }),
    refusal(json) {
      const { id, message, retry_after } = discordAnswer.safeParse(json).data ?? {};
      return id ? undefined : { why: message, waitSeconds: retry_after };
    },
  },
  slack: {
    limit: 4000,
    escape: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
    request: ({ chat, token }, text, { apis }) => ({
      url: `${apis.slack}/chat.postMessage`,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json; charset=utf-8" },
      json: { channel: chat, text, mrkdwn: false, unfurl_links: false, unfurl_media: false },
    }),
    refusal(json) {
      const { ok, error } = slackAnswer.safeParse(json).data ?? {};
      return ok ? undefined : { why: error, passing: SLACK_PASSING.includes(error ?? "") };
    },
  },
  signal: {
    limit: 2000,
    measure: Buffer.byteLength,
    request({ chat, url, account }, message, { id }) {
      const to = chat.startsWith("group:") ? { groupId: chat.slice("group:".length) } : { recipient: [chat] };
      const params = { account: account || undefined, message, ...to };
      return { url: `${url}/api/v1/rpc`, json: { jsonrpc: "2.0", id, method: "send", params } };
    },
    refusal(json) {
      const { result, error } = signalAnswer.safeParse(json).data ?? {};
      if (result) return undefined;
      const waitSeconds = error?.data?.response.results.find(
        (each) => each.retryAfterSeconds,
      )?.retryAfterSeconds;
      return {
        why: error?.message,
        waitSeconds,
        passing: Object.values(SIGNAL_PASSING).includes(error?.code ?? 0),
      };
    },
  },
};

const CUT = "… [cut short]";

/** Escapes the text, disables @-mentions, and truncates it to the service's limit with a visible mark. */
export function fitText(service: Service, text: string): string {
  const { limit, measure = (each) => each.length, escape: escaped = String } = DIALECTS[service];
  const safe = (each: string) => escaped(each.replaceAll("@", "@\u200b"));
  if (text.length <= limit && measure(safe(text)) <= limit) return safe(text);
  let kept = "";
  for (const character of text.slice(0, limit)) {
    if (measure(kept + safe(character) + CUT) > limit) break;
    kept += safe(character);
  }
  return kept + CUT;
}

type Posting = { id: string; apis: ApiUrls; reach: Reach; signal: AbortSignal };

/** Never rejects: a failure is returned instead, with the token redacted. */
export async function postTo(
  channel: HomeChannel,
  text: string,
  { reach, signal, ...more }: Posting,
): Promise<Failure | undefined> {
  const { service, token } = channel;
  const { request, refusal } = DIALECTS[service];
  const told = (what: string) =>
    `${SERVICE_NAMES[service]} ${token ? what.replaceAll(token, "…") : what}`
      .replace(/\p{Cc}+/gu, " ")
      .slice(0, 300)
      .trim();
  try {
    const { json, ...post } = request(channel, fitText(service, text), more);
    // Only Signal's URL comes from a user. The others come from the console's settings, and are trusted.
    const allowed = service === "signal" ? reach : { allowPrivate: true };
    const response = await open({ ...post, ...allowed, signal, body: JSON.stringify(json) });
    const refused = refusal(await readJson(response));
    if (!refused) return undefined;
    const { statusCode = 0 } = response;
    const asked = refused.waitSeconds ? 1000 * refused.waitSeconds : retryAfterMs(response);
    const passing = refused.passing || statusCode === 429 || statusCode >= 500;
    return {
      error: told(refused.why ? `said: ${refused.why}` : `answered with status ${statusCode}.`),
      retryMs: passing ? (asked ?? 0) : undefined,
    };
  } catch (error) {
    return { error: told(`cannot be reached. ${explain(error)}`), retryMs: 0 };
  }
}
