import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parsePeerConfig } from "./peer-config";

const CONFIG = `model: hermes
a2a:
  agents:
    - name: Research
      url: http://127.0.0.1:9900
      description: Finds things
      timeout: 600
      auth_token: 0123e4
    - name: writer
      url: writer.eth
      auth: {token: "Bearer abc"}
`;

const PEERS = [
  {
    name: "Research",
    address: "http://127.0.0.1:9900/",
    description: "Finds things",
    timeout: 600,
    token: "0123e4",
  },
  { name: "writer", address: "writer.eth", description: "", timeout: null, token: "abc" },
];

test.each([
  ["as it is", CONFIG],
  ["from Windows", `\ufeff${CONFIG.replaceAll("\n", "\r\n")}`],
  ["with a title and empty lines", `# Mine\n---\n${CONFIG.replaceAll("\n", "  \n\n")}`],
  [
    "with other spellings",
    CONFIG.replace("url: http://", "URL: ").replace("auth_token", "Auth-Token").replace("600", "10 min"),
  ],
])("a config.yaml %s gives its peers", (_, text) => {
  expect(parsePeerConfig(text)).toEqual({ peers: PEERS, notes: [] });
});

test("an unusable entry gets a note, and the rest are imported", () => {
  const more =
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this is how the file names a variable
    "    - {name: RESEARCH, url: a.eth}\n    - {name: lost}\n    - {name: env, url: b.eth, auth_token: '${KEY}'}\n";
  const { peers, notes } = parsePeerConfig(CONFIG + more);
  expect(peers.map(({ name }) => name)).toEqual(["Research", "writer", "env"]);
  expect(notes).toEqual(
    [/listed twice/, /“lost” is left out. Its url should be/, /variable KEY/].map((note) =>
      expect.stringMatching(note),
    ),
  );
  expect(parsePeerConfig(CONFIG + more, { KEY: "k" }).peers[2].token).toBe("k");
});

test("a broken file is refused by its line, and no secret is quoted", () => {
  expect(() => parsePeerConfig("a2a:\n  agents: [{auth_token: hunter2\n")).toThrow(
    /^Line \d is not valid YAML(?!.*hunter2)/,
  );
  expect(() => parsePeerConfig("model: hermes")).toThrow("lists no peers");
});

test("any token comes through as it was written", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[!-#%-}]{5,40}$/), (token) => {
      const text = stringify({ a2a: { agents: [{ name: "a", url: "a.eth", auth_token: token }] } });
      expect(parsePeerConfig(text).peers[0].token).toBe(token);
    }),
  );
});

const tokenOf = (lines, environment = { PEER_TOKEN: "sesame" }) => {
  const { peers, notes } = parsePeerConfig(`a2a_agents:\n  a:\n    url: a.eth\n    ${lines}\n`, environment);
  return [peers[0].token, notes];
};

test.each([
  `auth:\n      token: \${env:PEER_TOKEN}`,
  `token: \${env:PEER_TOKEN}`,
  `auth_token: "Bearer \${PEER_TOKEN}"`,
  `token: \${UNSET:-sesame}`,
  "token: $PEER_TOKEN",
  "token: !env PEER_TOKEN",
  "auth: {type: bearer, token_env: PEER_TOKEN}",
  "headers: {X-API-Key: sesame}",
])("%j gives the token", (lines) => {
  expect(tokenOf(lines)).toEqual(["sesame", []]);
});

test.each([
  [`token: \${env:UNSET}`, "variable UNSET"],
  [`token: \${vault:a/b}`, "a reference other than"],
  ["token: $(pass peer)", "a reference other than"],
  ["auth: {type: oauth2, client_id: a}", "no token that can be read"],
])("%j gives no token, and a note", (lines, note) => {
  expect(tokenOf(lines)).toEqual([undefined, [expect.stringContaining(note)]]);
});
