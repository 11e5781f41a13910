import * as z from "zod";
import { type EgressPolicy, readResponseBody, sendEgressRequest } from "@/lib/a2a/guards/egress";
import { CHAT_SERVICE_NAMES, type ChatService, type HomeChannel } from "@/lib/api/home-channel";
import { formatError, parseRetryAfter } from "@/lib/network/errors";
import { version } from "@/package.json";
import type { ChatApiUrls } from "../config/home-channel";

/** Why a message was not sent. `retryMs` is set if the failure is transient. */
type ChatFailure = { error: string; retryMs?: number };

type ChatRequest = { url: string; headers?: Record<string, string>; json: object };
type ChatApiError = { reason?: string; waitSeconds?: number; transient?: boolean };

type ChatApi = {
  /** The maximum text length, as counted by `measure`. */
  limit: number;
  measure?(text: string): number;
  escape?(text: string): string;
  request(channel: HomeChannel, text: string, more: { id: string; apis: ChatApiUrls }): ChatRequest;
  /** Extracts the error from a response body, or returns undefined on success. */
  parseError(json: unknown): ChatApiError | undefined;
};

const optionalText = z.string().optional().catch(undefined);
const optionalSeconds = z.number().optional().catch(undefined);

const telegramResponse = z.object({
  ok: z.boolean(),
  description: optionalText,
  parameters: z
    .object({ retry_after: optionalSeconds, migrate_to_chat_id: z.number().optional() })
    .optional(),
});
const discordResponse = z.object({ id: optionalText, message: optionalText, retry_after: optionalSeconds });
const slackResponse = z.object({ ok: z.boolean(), error: optionalText });
const signalResults = z.object({
  results: z.array(z.object({ type: optionalText, retryAfterSeconds: optionalSeconds })),
});
const signalResponse = z.object({
  error: z
    .object({
      code: z.number(),
      message: optionalText,
      data: z.object({ response: signalResults }).optional().catch(undefined),
    })
    .optional(),
  result: z.unknown().optional(),
});

const SLACK_TRANSIENT_ERRORS = [
  "ratelimited",
  "rate_limited",
  "service_unavailable",
  "internal_error",
  "request_timeout",
];
const SIGNAL_TRANSIENT_CODES = { io: -3, rateLimit: -5 };
const SUPPRESS_EMBEDS = 4;

const CHAT_APIS: Record<ChatService, ChatApi> = {
  telegram: {
    limit: 4096,
    request: ({ chat, token }, text, { apis }) => ({
      url: `${apis.telegram}/bot${encodeURIComponent(token ?? "").replace("%3A", ":")}/sendMessage`,
      json: { chat_id: chat, text, link_preview_options: { is_disabled: true } },
    }),
    parseError(json) {
      const { ok, description, parameters } = telegramResponse.safeParse(json).data ?? {};
      const moved =
        parameters?.migrate_to_chat_id && `The group's id is now ${parameters.migrate_to_chat_id}.`;
      return ok ? undefined : { reason: moved || description, waitSeconds: parameters?.retry_after };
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
    parseError(json) {
      const { id, message, retry_after } = discordResponse.safeParse(json).data ?? {};
      return id ? undefined : { reason: message, waitSeconds: retry_after };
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
    parseError(json) {
      const { ok, error } = slackResponse.safeParse(json).data ?? {};
      return ok ? undefined : { reason: error, transient: SLACK_TRANSIENT_ERRORS.includes(error ?? "") };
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
    parseError(json) {
      const { result, error } = signalResponse.safeParse(json).data ?? {};
      if (result) return undefined;
      const throttled = error?.data?.response.results.find((each) => each.retryAfterSeconds);
      const transient = Object.values(SIGNAL_TRANSIENT_CODES).includes(error?.code ?? 0);
      return { reason: error?.message, waitSeconds: throttled?.retryAfterSeconds, transient };
    },
  },
};

const TRUNCATION_MARK = "… [cut short]";

/** Escapes the text, disables @-mentions, and truncates it to the service's limit with a visible mark. */
export function formatForChat(service: ChatService, text: string): string {
  const { limit, measure = (each) => each.length, escape: escaped = String } = CHAT_APIS[service];
  const safe = (each: string) => escaped(each.replaceAll("@", "@\u200b"));
  if (text.length <= limit && measure(safe(text)) <= limit) return safe(text);
  let kept = "";
  for (const character of text.slice(0, limit)) {
    if (measure(kept + safe(character) + TRUNCATION_MARK) > limit) break;
    kept += safe(character);
  }
  return kept + TRUNCATION_MARK;
}

type PostOptions = { id: string; apis: ChatApiUrls; egress: EgressPolicy; signal: AbortSignal };

/** Never rejects: a failure is returned instead, with the token redacted. */
export async function postToChat(
  channel: HomeChannel,
  text: string,
  { egress, signal, ...more }: PostOptions,
): Promise<ChatFailure | undefined> {
  const { service, token } = channel;
  const { request, parseError } = CHAT_APIS[service];
  const describeFailure = (what: string) =>
    `${CHAT_SERVICE_NAMES[service]} ${token ? what.replaceAll(token, "…") : what}`
      .replace(/\p{Cc}+/gu, " ")
      .slice(0, 300)
      .trim();
  try {
    const { json, ...post } = request(channel, formatForChat(service, text), more);
    // Only Signal's URL comes from a user. The others come from the console's settings, and are trusted.
    const policy = service === "signal" ? egress : { allowPrivate: true };
    const response = await sendEgressRequest({ ...post, ...policy, signal, body: JSON.stringify(json) });
    const apiError = parseError(await readResponseBody(response));
    if (!apiError) return undefined;
    const { statusCode = 0 } = response;
    const requestedDelayMs = apiError.waitSeconds
      ? 1000 * apiError.waitSeconds
      : parseRetryAfter(response.headers["retry-after"]);
    const transient = apiError.transient || statusCode === 429 || statusCode >= 500;
    const what = apiError.reason ? `said: ${apiError.reason}` : `answered with status ${statusCode}.`;
    return { error: describeFailure(what), retryMs: transient ? (requestedDelayMs ?? 0) : undefined };
  } catch (error) {
    return { error: describeFailure(`cannot be reached. ${formatError(error)}`), retryMs: 0 };
  }
}
