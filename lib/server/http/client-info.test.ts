import { expect, test } from "vitest";
import { identifyClient, isAllowedOrigin, rateLimitKey } from "./client-info";

const request = (headers = {}, socket = {}) => ({
  headers: { host: "127.0.0.1:3000", ...headers },
  socket: { remoteAddress: "127.0.0.1", localAddress: "127.0.0.1", ...socket },
});

test.each([
  [true, {}, {}],
  [true, { host: "LOCALHOST:3000", origin: "http://localhost:3000" }, { remoteAddress: "::ffff:127.0.0.1" }],
  [true, { host: "[::1]:3000" }, { remoteAddress: "::1" }],
  [false, {}, { remoteAddress: "192.0.2.1" }],
  [false, { host: "rebound.example:3000" }, {}],
  [false, { host: "127.0.0.1.example" }, {}],
  [false, { host: undefined }, {}],
  [false, { forwarded: "for=127.0.0.1" }, {}],
  [false, { "x-forwarded-proto": "https" }, {}],
  [false, { origin: "http://127.0.0.1:3001" }, {}],
  [false, { origin: "null" }, {}],
])("local is %s for %j from %j", (local, headers, socket) => {
  expect(identifyClient(request(headers, socket), undefined).local).toBe(local);
});

test("a sign-in may name this machine or the public URL, not an arbitrary Host header", () => {
  const hostsFor = (host, publicUrl?) =>
    identifyClient(request({ host }, { localAddress: "::ffff:192.0.2.7" }), publicUrl).signInHosts;
  expect(hostsFor("192.0.2.7:3000")).toEqual(["192.0.2.7:3000"]);
  expect(hostsFor("phish.example")).toEqual([]);
  expect(hostsFor("phish.example", "https://console.example")).toEqual(["console.example"]);
});

test.each([
  [true, "http://localhost:5173"],
  [true, "chrome-extension://abcdef"],
  [false, "https://example.org"],
  [false, "null"],
])("allowed is %s for a page at %s", (allowed, origin) => {
  const incoming = request({ origin });
  expect(isAllowedOrigin(incoming, identifyClient(incoming, undefined))).toBe(allowed);
});

test("a DNS rebinding origin is not allowed", () => {
  const incoming = request({ host: "rebound.example:3000", origin: "http://rebound.example:3000" });
  expect(isAllowedOrigin(incoming, identifyClient(incoming, undefined))).toBe(false);
});

test("limits count an IPv6 client by its /64", () => {
  const addresses = ["2001:db8:0:1::1", "2001:0DB8::1:a:b:c:d", "2001:db8::1", "192.0.2.1", "192.0.2.2"];
  const keys = addresses.map((address) => rateLimitKey({ address }));
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3, 4]);
});
