// What a fleet file may hold. `public/fleet.schema.json` is made from it, and its descriptions show in editors.
import * as z from "zod";

const text = (description: string) => z.string("expected text").describe(description);
const list = (description: string) =>
  z.array(z.string("expected text"), "expected a list").describe(description);
const textMap = (description: string) =>
  z.record(z.string(), z.string("expected text")).describe(description);

const count = (description: string, max: number) => {
  const expected = `expected a whole number from 1 to ${max}`;
  return z.int(expected).min(1, expected).max(max, expected).describe(description);
};

const seconds = (description: string) => {
  const expected = "expected a number of seconds, such as 90";
  return z.number(expected).positive(expected).max(2_000_000, expected).describe(description);
};

const oneOf = <const Values extends [string, ...string[]]>(values: Values, description: string) =>
  z.enum(values, `expected one of ${values.join(", ")}`).describe(description);

const mcpServerSchema = z
  .strictObject({
    command: list("The server's program and its arguments. It speaks MCP on standard input and output."),
    env: textMap("Variables for the program. It gets only these, and PATH, HOME, LANG and TMPDIR."),
    cwd: text("The program's working folder."),
    url: text("The address of a server that speaks MCP over HTTP."),
    headers: textMap("HTTP headers for that server."),
    approve: oneOf(
      ["writes", "always", "never"],
      "Which tools need the owner's approval. The default, writes, is those not marked read-only.",
    ),
  })
  .partial();

const backendSchema = z
  .strictObject({
    openai: text("The address of a chat-completions API, such as http://127.0.0.1:11434/v1."),
    model: text("The model. It can be left out if the server has only one."),
    apiKey: text("The API's key. Name a variable here, and keep the key itself in .env."),
    session: text("A live session of a Hermes Agent, for every turn."),
    mcp: z.record(z.string(), mcpServerSchema).describe("MCP servers, whose tools the model may use."),
    maxSteps: count("The most requests to the model in one turn. The default is 25.", 1000),
    maxTokens: count("The most tokens that a turn's tool calls may use. The default is 500,000.", 1e9),
    command: list("A program and its arguments. It is run for each turn, with the prompt on standard input."),
    rpc: list("A worker and its arguments. It stays up, and speaks JSON Lines."),
    acp: list("A coding agent and its arguments. It speaks the Agent Client Protocol."),
    cwd: text("The program's working folder. The default is this file's folder."),
    env: textMap("Variables for the program. It gets only these, and PATH, HOME, LANG and TMPDIR."),
    a2a: text("The URL or ENS name of an A2A agent, which gets each turn as a task."),
    token: text("The bearer token for that A2A agent."),
    dm: text("The name of an agent, which gets each turn as a sealed message."),
    timeout: seconds("A turn that takes more seconds than this fails."),
    concurrency: count("How many turns of one agent may run at once. The default is 4.", 1000),
  })
  .partial();

const agentSchema = z.strictObject({
  backend: z.string("expected the name of a back end").describe("The name of one of the back ends."),
  anima: text("A file with the agent's private instructions.").optional(),
  description: text("What the agent does. This is public.").optional(),
  allow: list("Other names and biomes whose messages it answers.").optional(),
  key: text("The key file of an agent that exists. Without it, the agent is created.").optional(),
});

const teamSchema = z.strictObject({
  lead: z.string("expected the name of a member").describe("The member that writes the team's result."),
  mode: oneOf(
    ["quorum", "delegate"],
    "Whether every member answers (the default), or the lead picks whom to ask.",
  ).optional(),
  deadline: seconds("How many seconds the members get to answer. The default is 120.").optional(),
  quorum: count("How many answers are enough. By default, the lead waits for all.", 1000).optional(),
  respondents: list("The members that a quorum round asks. By default, it asks all.").optional(),
});

const biomeSchema = z.strictObject({
  owner: z.string("expected the name of an agent in this file").describe("One of this file's agents."),
  goal: text("What the biome is for. This is public.").optional(),
  animus: text("A file with the instructions that its members share.").optional(),
  members: list("The other members.").optional(),
  team: teamSchema.describe("Makes the biome a team, which answers a question with one result.").optional(),
});

export const fleetFileSchema = z
  .strictObject({
    console: text("The console's address. The default is http://127.0.0.1:3000."),
    backends: z.record(z.string(), backendSchema).describe("The programs and models that answer, by name."),
    agents: z.record(z.string(), agentSchema).describe("The agents to run, by ENS name."),
    biomes: z.record(z.string(), biomeSchema).describe("Encrypted groups, by ENS name."),
  })
  .partial()
  .meta({ title: "A Hermes Console fleet" });

export type FleetFile = z.infer<typeof fleetFileSchema>;
export type BackendEntry = z.infer<typeof backendSchema>;
export type McpServerEntry = z.infer<typeof mcpServerSchema>;
export type TeamEntry = z.infer<typeof teamSchema>;

export const fleetJsonSchema = () => z.toJSONSchema(fleetFileSchema, { target: "draft-7" });
