// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how a fleet file names a variable
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { readFleet } from "./read-fleet";
import { fleetJsonSchema } from "./schema";

const folder = scratchFolder();
writeFileSync(join(folder, "lead.md"), "\ufeffPlan.\r\nThen act.\r\n");
writeFileSync(join(folder, ".env"), "FLEET_TEST_KEY=0123e4\n");

function read(text) {
  writeFileSync(join(folder, "fleet.yaml"), text);
  const { variables: _, ...config } = readFleet(join(folder, "fleet.yaml"));
  return config;
}

const FILE = `console: http://127.0.0.1:3000
backends:
  local:
    openai: http://127.0.0.1:11434/v1
    model: 3.10
    apiKey: \${FLEET_TEST_KEY}
    mcp:
      docs: { command: [server, ./docs] }
  script: { command: [python3, agent.py], timeout: 90, env: { PORT: 080 } }
agents:
  lead.eth: { backend: local, anima: lead.md, description: Plans the work, allow: [ops.eth, qa.eth] }
  critic.eth:
    backend: script
biomes:
  team.lead.eth:
    owner: lead.eth
    members: [critic.eth]
    team: { lead: lead.eth, mode: quorum, deadline: 90 }
`;

test("a file is read with its paths, variables and texts, and no value becomes a number by accident", () => {
  const { backends, agents, biomes } = read(FILE);
  expect(Object.fromEntries(backends)).toMatchObject({
    local: { model: "3.10", key: "0123e4", mcp: { docs: { approve: "writes", program: { cwd: folder } } } },
    script: { kind: "command", timeoutSeconds: 90, program: { args: ["agent.py"], env: { PORT: "080" } } },
  });
  expect(backends.get("script").program.env.FLEET_TEST_KEY).toBeUndefined();
  expect(agents[0]).toMatchObject({
    anima: "Plan.\nThen act.\n",
    keyFile: join(folder, ".hermes/lead.eth.key.json"),
  });
  expect(biomes).toEqual([
    {
      name: "team.lead.eth",
      owner: "lead.eth",
      members: ["critic.eth"],
      team: { lead: "lead.eth", mode: "quorum", deadline: 90 },
    },
  ]);
});

test.each([
  ["a byte-order mark and CRLF", `\ufeff${FILE.replaceAll("\n", "\r\n")}`],
  ["CR alone", FILE.replaceAll("\n", "\r")],
  ["a title, a marker and empty lines", `# My fleet\n---\n${FILE.replaceAll("\n", "  \n\n")}`],
  ["other spellings of keys", FILE.replace("apiKey", "API_KEY").replace("agents:", "Agents:")],
  [
    "names in any case",
    FILE.replace("lead.eth: {", "Lead.ETH: {").replace("backend: local", "backend: Local"),
  ],
  ["bare labels", FILE.replace("[critic.eth]", "[critic, lead]").replace("ops.eth", "ops")],
  [
    "a list as text",
    FILE.replace("[critic.eth]", "critic.eth; lead.eth").replace("[ops.eth, qa.eth]", '"ops.eth, qa.eth"'),
  ],
  ["units and capitals", FILE.replace("deadline: 90", "deadline: 1.5 min").replace("quorum", "Quorum")],
  ["an empty key", FILE.replace("backend: script", "backend: script\n    anima:")],
  ["an anchor", `x-base: &base { backend: script }\n${FILE.replace("backend: script", "<<: *base")}`],
  [
    "the API's full address",
    FILE.replace("http://127.0.0.1:11434/v1", "127.0.0.1:11434/v1/chat/completions"),
  ],
])("%s gives the same fleet", (_, text) => {
  expect(read(text)).toEqual(read(FILE));
});

test.each([
  ["backend: script", "bakend: script", 13, '"bakend" is not a key that goes here. Did you mean "backend"?'],
  ["backend: script", "backend: scrpt", 13, 'not one of the back ends. Did you mean "script"?'],
  ["    backend: script", "\tbackend: script", 13, "spaces, not tabs"],
  ["    backend: script\n", "", 12, "expected the name of a back end"],
  ["critic.eth:\n", "LEAD.eth:\n", 12, "lead.eth is listed twice"],
  ["critic.eth:\n", "my critic.eth:\n", 12, "a name cannot have spaces"],
  ["lead.md", "gone.md", 11, "There is no file"],
  ["Plans the work", "Plans, and then acts", 11, "quotes around a value that has a comma"],
  ["FLEET_TEST_KEY", "FLEET_UNSET", 6, "the variable FLEET_UNSET is not set"],
  ["${FLEET_TEST_KEY}", "$FLEET_TEST_KEY", 6, "write the variable as ${FLEET_TEST_KEY}"],
  ["${FLEET_TEST_KEY}", "!env FLEET_TEST_KEY", 6, "not valid YAML"],
  ["PORT: 080", "PORT: ${FLEET_TEST_KEY}", 9, "needs quotes"],
  ["[python3, agent.py]", "python3 agent.py", 9, "as a list, such as [python3, agent.py]"],
  ["timeout: 90", "timeout: soon", 9, "expected a number of seconds"],
  ["timeout: 90", "model: big", 9, 'does not go with "command"'],
  ["[server, ./docs]", "[server], approve: yes", 8, "expected one of writes, always, never"],
  ["owner: lead.eth", "owner: ops.eth", 16, "not an agent in this file"],
  ["lead: lead.eth", "lead: ops.eth", 18, "not a member"],
  ["team.lead.eth:", "critic.eth:", 15, "cannot be a biome too"],
  [FILE, `\`\`\`yaml\n${FILE}\`\`\`\n`, 1, "belong to Markdown"],
  [FILE, "console:\u00a0http://127.0.0.1\nagents: {}\n", 1, "non-breaking space"],
  [FILE, "# Nothing yet\n", 1, "the file is empty"],
])("%j written as %j is refused at its line", (right, wrong, line, why) => {
  const attempt = () => read(FILE.replace(right, () => wrong));
  expect(attempt).toThrow(`fleet.yaml, line ${line}: `);
  expect(attempt).toThrow(why);
});

test("a damaged file is read or refused by name, and a refusal never quotes the API key", () => {
  const text = FILE.replace("${FLEET_TEST_KEY}", "sk-0a1b2c3d");
  const damage = fc.tuple(fc.nat(text.length), fc.nat(3), fc.constantFrom(...' \n\t:-[]{},&*!#"$|>', ""));
  fc.assert(
    fc.property(damage, ([at, removed, added]) => {
      try {
        read(text.slice(0, at) + added + text.slice(at + removed));
      } catch (error) {
        expect(error.message).toMatch(/fleet\.yaml(, line \d+)?: /);
        expect(error.message).not.toContain("sk-0a1b2c3d");
      }
    }),
    { numRuns: 300 },
  );
});

test("the published JSON Schema is the one that the reader uses", () => {
  const published = readFileSync(new URL("../../../../public/fleet.schema.json", import.meta.url), "utf8");
  expect(JSON.parse(published), "Run: npm run schema").toEqual(fleetJsonSchema());
});
