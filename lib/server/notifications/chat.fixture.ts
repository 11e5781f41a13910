import { startLoopbackServer } from "@/lib/loopback.fixture";

export const BOT_TOKEN = "123456:bot-secret";

const errorResponse = (status, json, headers = {}) => ({ status, json, headers });

/** Mocks each service's documented send API. Each returns `[text, response]`, or an error response. */
const SERVICES = {
  telegram({ path, json }, limited) {
    const error = (error_code, description, parameters?) =>
      errorResponse(error_code, { ok: false, error_code, description, parameters });
    if (path !== `/bot${BOT_TOKEN}/sendMessage`) return error(401, "Unauthorized");
    if (json.chat_id !== "42") return error(400, "Bad Request: chat not found");
    if (json.text.length > 4096) return error(400, "Bad Request: message is too long");
    if (limited) return error(429, "Too Many Requests: retry after 7", { retry_after: 7 });
    return [json.text, { ok: true, result: { message_id: 1 } }];
  },
  discord({ path, headers, json }, limited) {
    if (headers.authorization !== `Bot ${BOT_TOKEN}`)
      return errorResponse(401, { message: "401: Unauthorized", code: 0 });
    if (!/^DiscordBot \(.+, .+\)/.test(headers["user-agent"])) return errorResponse(403, {});
    if (path !== "/channels/42/messages")
      return errorResponse(404, { message: "Unknown Channel", code: 10003 });
    if (json.content.length > 2000 || json.nonce.length > 25)
      return errorResponse(400, { message: "Invalid Form Body", code: 50035 });
    if (limited)
      return errorResponse(429, { message: "You are being rate limited.", retry_after: 7.0, global: false });
    return [json.content, { id: "1" }];
  },
  slack({ path, headers, json }, limited) {
    if (path !== "/chat.postMessage") return { ok: false, error: "unknown_method" };
    if (headers.authorization !== `Bearer ${BOT_TOKEN}`) return { ok: false, error: "invalid_auth" };
    if (json.channel !== "42") return { ok: false, error: "channel_not_found" };
    if (limited) return errorResponse(429, { ok: false, error: "ratelimited" }, { "retry-after": "7" });
    return [json.text.slice(0, 4000), { ok: true, ts: "1.0" }];
  },
  signal({ path, json: { id, method, params } }, limited) {
    const error = (code, message, data?) => ({ jsonrpc: "2.0", id, error: { code, message, data } });
    if (path !== "/api/v1/rpc" || method !== "send") return error(-32601, "Method not implemented");
    if ((params.groupId ?? params.recipient[0]) !== "42") return error(-1, "Failed to send message");
    if (limited)
      return error(-5, "Failed to send message due to rate limiting", {
        response: { results: [{ type: "RATE_LIMIT_FAILURE", retryAfterSeconds: 7 }] },
      });
    return [params.message, { jsonrpc: "2.0", id, result: { timestamp: 1 } }];
  },
};

/** A chat service with one chat, `42`. While `limited` is set, it asks for a pause of 7 seconds. */
export async function chatService(service) {
  const chat = { texts: [], limited: false };
  const server = await startLoopbackServer((request) => {
    const outcome = SERVICES[service](request, chat.limited);
    if (!Array.isArray(outcome)) return outcome;
    chat.texts.push(outcome[0]);
    return outcome[1];
  });
  return Object.assign(chat, server);
}
