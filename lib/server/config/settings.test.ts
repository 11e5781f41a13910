import { expect, test } from "vitest";
import { SEPOLIA } from "@/lib/network/sepolia";
import { parseNetworkOption } from "../networks/choice";
import { findAllowlistEntry } from "./allowed-names";
import { createLogger } from "./logger";
import { parseSettings, settingsWarnings } from "./settings";

const allowing = (list, name) =>
  findAllowlistEntry({ config: SEPOLIA, settings: parseSettings({ HERMES_ALLOWED_NAMES: list }) }, name);

test.each([
  ["alice.eth,*.alice.eth", "alice.eth", "alice.eth"],
  [" Alice.ETH ; *.ALICE.eth\n", "a.b.alice.eth", "*.alice.eth"],
  ["*.alice.eth *.b.alice.eth", "a.b.alice.eth", "*.b.alice.eth"],
  ["*.alice.eth", "alice.eth", undefined],
  ["*.alice.eth", "a.malice.eth", undefined],
  ["alice.eth", "a.alice.eth", undefined],
  ["*", "anyone.eth", "*"],
  [undefined, "alice.eth", undefined],
])("HERMES_ALLOWED_NAMES=%j gives %s the entry %s", (list, name, entry) => {
  expect(allowing(list, name)).toBe(entry);
});

test("one message names every wrong setting, and quotes no secret", () => {
  const wrong = {
    HERMES_ALLOWED_NAMES: "a*.eth",
    DATABASE_URL: "mysql://u:hunter2@h/d",
    ZEROG_PRIVATE_KEY: "0xhunter2",
  };
  expect(() => parseSettings(wrong)).toThrow(/HERMES_ALLOWED_NAMES.*ZEROG_PRIVATE_KEY.*DATABASE_URL/);
  expect(() => parseSettings(wrong)).not.toThrow(/hunter2/);
});

test.each([true, false])("no secret of the settings reaches the log (terminal: %s)", (isTTY) => {
  const secrets = ["ab".repeat(32), "an-api-key-123", "a-long-password", 'a"quoted"token'];
  const environment = {
    ZEROG_PRIVATE_KEY: `0x${secrets[0]}`,
    HERMES_RPC_URL: `https://rpc.invalid/v2/${secrets[1]}`,
    DATABASE_URL: `postgres://hermes:${secrets[2]}@db.invalid/production`,
    HERMES_JOIN_TOKEN: secrets[3],
  };
  const lines = [];
  const logger = createLogger(parseSettings(environment), { isTTY, write: (line) => lines.push(line) });
  logger.error({ cause: Object.values(environment) }, `production failed:\n${secrets.join(" ")}`);
  expect(lines).toEqual([expect.stringMatching(/^[^\n]*production failed[^\n]*\n$/)]);
  for (const part of ["abab", "api-key", "password", "quoted"]) expect(lines[0]).not.toContain(part);
});

test("--network tells a name, a console and a file apart", () => {
  expect(parseNetworkOption(" Sepolia ")).toMatchObject({ kind: "public", config: { chainId: 11_155_111 } });
  for (const typed of ["localhost:3000", "10.0.0.2:3000/inbox", "desk.lan:3000", "https://desk.lan"])
    expect(parseNetworkOption(typed).kind).toBe("joined");
  for (const typed of ["mainnet", "network.json", "./chain"])
    expect(() => parseNetworkOption(typed)).toThrow("no file");
});

test.each([
  ["A2A_BEARER_TOKEN", "set A2A_AUTH_TOKEN"],
  ["A2A_PEER_TOKENS", "token create"],
  ["TELEGRAM_HOME_CHANNEL_THREAD_ID", "not to that topic"],
  ["A2A_REPLY_WINDWO", "Did you mean A2A_REPLY_WINDOW?"],
  ["AA2_PORT", "Did you mean A2A_PORT?"],
  ["a2a_auth_token", "Did you mean A2A_AUTH_TOKEN?"],
  ["DATABSE_URL", "Did you mean DATABASE_URL?"],
  ["HERMES_MAX_ITERATIONS", "not a setting"],
  ["MATRIX_HOME_ROOM", "not a setting"],
  ["SLACK_BOT_TOKEN", "SLACK_HOME_CHANNEL is not set"],
])("%s gets a warning that does not quote its value", (name, advice) => {
  const [warning, ...more] = settingsWarnings({ [name]: "hunter2" });
  for (const part of [name, "not used", advice]) expect(warning).toContain(part);
  expect([warning.includes("hunter2"), more]).toEqual([false, []]);
});

test("settings that are used, and other programs' variables, get no warning", () => {
  const names =
    "PATH APP_PORT A2A_PORT A2A_PEER_TOKEN OPENAI_API_KEY TELEGRAM_HOME_CHANNEL TELEGRAM_BOT_TOKEN";
  const environment = Object.fromEntries(names.split(" ").map((name) => [name, "1"]));
  expect(settingsWarnings(environment)).toEqual([]);
  expect(settingsWarnings({ ...environment, SLACK_HOME_CHANNEL: "C1" })).toEqual([
    expect.stringMatching(/^SLACK_HOME_CHANNEL is not used.*TELEGRAM/),
  ]);
});
