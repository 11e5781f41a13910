import { createClient } from "viem";
import { describe, expect, test } from "vitest";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import {
  formatError,
  getRetryAfterMs,
  isRateLimited,
  isRefusedByNode,
  isUnreachable,
} from "@/lib/network/errors";
import * as node from "./node";
import * as portable from "./portable";

const GET = { method: "GET", headers: {} };

describe.each(Object.entries({ node, portable }))("the %s client", (_, { sendHttp, createRpcTransport }) => {
  const serve = async (handler) => new URL((await startLoopbackServer(handler)).url);

  test("reads a status, headers and a body, and follows a redirect", async () => {
    const url = await serve(({ path }) =>
      path === "/"
        ? { status: 307, headers: { location: "/moved" } }
        : { status: 429, headers: { "retry-after": "3" }, json: { at: "é" } },
    );
    for (const path of ["/", "/moved"]) {
      const response = await sendHttp(new URL(path, url), GET);
      expect([response.ok, response.status, response.headers.get("retry-after")]).toEqual([false, 429, "3"]);
      expect(await response.json()).toEqual({ at: "é" });
    }
  });

  test.each([
    ["stalls", { timeoutMs: 200 }, () => {}],
    ["is cut off", {}, (response) => response.destroy()],
  ])("fails a body that %s", async (_, options, then) => {
    const url = await serve((_, response) => void response.write("half", () => then(response)));
    await expect(
      sendHttp(url, { ...GET, ...options }).then((response) => response.bytes()),
    ).rejects.toThrow();
  });

  test("hangs up when a stream's reader leaves", async () => {
    let isClosed = false;
    const url = await serve((_, response) => {
      response
        .on("close", () => {
          isClosed = true;
        })
        .write("first");
    });
    for await (const chunk of (await sendHttp(url, GET)).chunks()) {
      expect(Buffer.from(chunk).toString()).toBe("first");
      break;
    }
    await expect.poll(() => isClosed).toBe(true);
  });

  async function callTwice(handler) {
    const { url, requests } = await startLoopbackServer(handler);
    const client = createClient({ transport: createRpcTransport(url) });
    const outcomes = await Promise.allSettled(
      ["eth_chainId", "eth_blockNumber"].map((method) => client.request({ method })),
    );
    expect(requests).toHaveLength(1);
    return outcomes.map(({ value, reason }) => value ?? reason);
  }

  test("matches a batch's replies by id", async () => {
    const [first, second] = await callTwice(({ json: [a, b] }) => [
      { id: b.id, error: { code: -32000, message: "No." } },
      { id: a.id, result: "0x1" },
    ]);
    expect([first, isRefusedByNode(second)]).toEqual(["0x1", true]);
  });

  test("tells a rate limit, an outage and a wrong server apart", async () => {
    const error = { code: 429, message: "Slow down." };
    const [limited] = await callTwice(() => ({
      status: 429,
      headers: { "retry-after": "2" },
      json: { error },
    }));
    expect([isRateLimited(limited), getRetryAfterMs(limited)]).toEqual([true, 2000]);
    const [down] = await callTwice(() => ({ status: 503, json: { error: "The console is starting." } }));
    expect([isUnreachable(down), formatError(down)]).toEqual([true, "The console is starting."]);
    const [html] = await callTwice((_, response) => void response.end("<html>"));
    expect(isUnreachable(html)).toBe(true);
  });
});
