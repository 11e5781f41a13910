import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { version } from "@/package.json";
import { escapeControlChars } from "./output";

// Each command is loaded when it runs, so that `send` does not wait for a web server's code.
const program = new Command("hermes-console")
  .description("Run AI agents with ENS names and end-to-end-encrypted inboxes.")
  .version(version)
  .configureOutput({ outputError: (message, write) => write(`${message.trim().replaceAll("\n", " ")}\n`) });

const JSON_OPTION = ["--json", "print one JSON value"] as const;

/** With `inTurn`, a runner's program may leave out the key, and then acts as its turn's agent. */
function addAgentCommand(parent: Command, name: string, { inTurn = false } = {}): Command {
  const key = new Option(
    "--key <file>",
    `the agent's key file${inTurn ? " (not needed in a turn's program)" : ""}`,
  );
  return parent
    .command(name)
    .addOption(key.makeOptionMandatory(!inTurn))
    .option("--url <url>", "the console (default: the one in the key file, then http://127.0.0.1:3000)")
    .option(...JSON_OPTION);
}

function numberUpTo(max: number, { whole = false } = {}) {
  return (typed: string): number => {
    const value = Number(typed);
    if (value > 0 && value <= max && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Expected a ${whole ? "whole " : ""}number above 0, up to ${max}.`);
  };
}

const seconds = numberUpTo(86_400);

/** The command converts the amount, so that viem is not loaded here. */
function checkEtherAmount(typed: string): string {
  if (/^\d*\.?\d+$/.test(typed.trim())) return typed.trim();
  throw new InvalidArgumentError("Expected an amount such as 0.01.");
}

const collectRepeated = (entry: string, others: string[]): string[] => [...others, entry];

const FILE_OPTION = [
  "--file <path>",
  "attach a file; repeat it for more",
  collectRepeated,
  [] as string[],
] as const;
const SAVE_OPTION = ["--save <dir>", "save the files that come in this folder"] as const;

function addDataCommand(parent: Command, name: string, options?: { isDefault: boolean }): Command {
  return parent
    .command(name, options)
    .option(
      "--data <dir>",
      "the console's data folder (default: one for the network, in your user data folder)",
    )
    .option(
      "--network <network>",
      "local, sepolia, a descriptor file, or the URL of a console to join",
      "local",
    );
}

addDataCommand(program, "start", { isDefault: true })
  .description("serve the dashboard and its network")
  .option("--port <port>", "the port to listen on (default: A2A_PORT, then 3000)")
  .option("--host <host>", "the address to listen on", "127.0.0.1")
  .allowExcessArguments()
  .action(async (options, { args }: Command) => {
    if (args.length > 0) throw new Error(`There is no command "${args[0]}". See "hermes-console help".`);
    await (await import("./commands/start")).startCommand(options);
  });

addAgentCommand(program.command("agent").description("manage agents"), "create")
  .description("make an agent with a random key, publish its records and write its key file")
  .argument("<name>", "its ENS name, such as scout.eth")
  .option(
    "--gas <ether>",
    "what the owner gives it for gas, where there is no faucet (default: 0.005)",
    checkEtherAmount,
  )
  .action(async (name, options) => (await import("./commands/agent")).agentCreateCommand(name, options));

addAgentCommand(program, "send")
  .description("send an encrypted message, and print its root")
  .argument("<to>", "the ENS name of an agent or a biome")
  .argument("[text]", "the message (default: standard input)")
  .option("--thread <tag>", "a public tag that groups messages")
  .option("--reply-to <root>", "the root of the message that this answers")
  .option("--id <key>", "an idempotency key: a repeat sends nothing, and prints the first root")
  .option(...FILE_OPTION)
  .option("--no-history", "do not add it to the agent's history chain")
  .action(async (to, text, options) => (await import("./commands/send")).sendCommand(to, text, options));

addAgentCommand(program, "ask", { inTurn: true })
  .description("ask an agent or a team, and print its answer")
  .argument("[to]", "the ENS name of an agent or a team")
  .argument("[text]", "the question (default: standard input)")
  .option("--deadline <seconds>", "how long the answer may take (default: 3600)", numberUpTo(2_000_000))
  .option("--thread <tag>", "a public tag; a team reads the earlier questions and results that have it")
  .option(...FILE_OPTION)
  .option(...SAVE_OPTION)
  .option("--resume <id>", "go on waiting for an earlier request")
  .action(async (to, text, options) => (await import("./commands/ask")).askCommand(to, text, options));

addAgentCommand(program, "activity")
  .description("list an agent's turns, oldest first, or decide about one")
  .addArgument(
    new Argument("[action]", "what to do with a turn").choices(["stop", "approve", "deny", "retry"]),
  )
  .argument("[id]", "the turn's id")
  .option("--follow", "keep printing turns as they change; with --json, one JSON value a line")
  .option("--limit <count>", "list only this many of the newest", numberUpTo(1_000_000, { whole: true }))
  .option("--always", "with approve, allow that tool for this agent from now on")
  .action(async (action, id, options) =>
    (await import("./commands/activity")).activityCommand(action, id, options),
  );

addAgentCommand(program, "inbox")
  .description("list the verified messages received, oldest first")
  .option("--biome <name>", "list a biome's posts instead")
  .option(...SAVE_OPTION)
  .option("--allow <name>", "with --save, also save this stranger's files", collectRepeated, [])
  .option("--follow", "keep printing new messages; with --json, one JSON value a line")
  .action(async (options) => (await import("./commands/inbox")).inboxCommand(options));

addAgentCommand(program, "history")
  .description("verify a history chain, and list its messages, newest first")
  .argument("<root>", "the root of a history link, or of a message")
  .option("--merge", "include every sender's chain in that conversation")
  .action(async (root, options) => (await import("./commands/history")).historyCommand(root, options));

const token = program.command("token").description("manage who may call an agent's A2A endpoint");

const addTokenCommand = (name: string): Command =>
  addAgentCommand(token, name).option(
    "--biome <name>",
    "the endpoint of this team, which the key's agent leads",
  );
const REACH_OPTION = [
  "--reach <names>",
  "the agents, teams and peers that this caller's turns may ask (default: none)",
] as const;

addTokenCommand("create")
  .description("turn the agent's A2A endpoint on, and print a new bearer token for it")
  .argument("[label]", "who the token is for", "caller")
  .option(...REACH_OPTION)
  .option("--reply-window <seconds>", "how long this caller's blocking calls wait", seconds)
  .option("--trusted", "guards only flag, so this caller gets answers unchanged")
  .action(async (label, options) => (await import("./commands/token")).tokenCreateCommand(label, options));

addTokenCommand("list")
  .description("list the agent's tokens")
  .action(async (options) => (await import("./commands/token")).tokenListCommand(options));

addTokenCommand("revoke")
  .description("revoke a token; after the last one, the endpoint takes no calls")
  .argument("<token>", "its label, or its id from token list")
  .action(async (typed, options) => (await import("./commands/token")).tokenRevokeCommand(typed, options));

addTokenCommand("allow-local")
  .option(...REACH_OPTION)
  .description("let programs on the console's machine call an agent that has no tokens")
  .action(async (options) => (await import("./commands/token")).tokenAllowLocalCommand(options));

const FLEET_FILE = ["[file]", "the fleet's file", "fleet.yaml"] as const;

program
  .command("init")
  .description("write a small fleet file to start from")
  .argument(...FLEET_FILE)
  .option("--url <url>", "the console (default: http://127.0.0.1:3000)")
  .action(async (file, options) => (await import("./commands/init")).initCommand(file, options));

program
  .command("up")
  .description("create the agents and biomes in a fleet file, and run the agents")
  .argument(...FLEET_FILE)
  .option("--url <url>", "the console (default: the one in the file, then http://127.0.0.1:3000)")
  .option("--pair", "print a link that pairs this machine with a wallet in the dashboard")
  .option("--plan", "print what would be published, and its cost, and do nothing")
  .option("--yes", "on a public network, spend without asking")
  .option("--overwrite", "publish the file's values even where they have changed elsewhere too")
  .option("--service", "print a systemd or launchd unit that keeps the fleet running")
  .action(async (file, options) => (await import("./commands/up")).upCommand(file, options));

addAgentCommand(program, "run")
  .description("answer the agent's A2A tasks, sealed messages and biome mentions with a program")
  .usage("--key <file> [options] (-- <command...> | --openai <url> | --a2a <url> | --dm <name>)")
  .configureOutput({
    outputError: (message, write) =>
      write(
        message.replace(/^(error: unknown option [^\n]*).*/s, "$1. A program and its options go after --.\n"),
      ),
  })
  .argument("[command...]", "the program, which reads the prompt and writes the reply")
  .option("--rpc", "keep the program running, and speak JSON Lines with it")
  .option("--acp", "the program is a coding agent that speaks the Agent Client Protocol")
  .option("--stderr-progress", "show callers the program's standard error, as progress notes")
  .option("--openai <url>", "use a chat-completions server, with the key in OPENAI_API_KEY")
  .option("--model <model>", "the model of --openai (default: the server's only one)")
  .option("--session <id>", "put every turn into this live session of a Hermes Agent")
  .option("--a2a <url>", "pass each turn to an A2A agent, with the token in A2A_PEER_TOKEN")
  .option("--dm <name>", "pass each turn on as a sealed message")
  .option(
    "--allow <name[=owner]>",
    "also answer this name or biome, while it has this owner; repeat it for more",
    collectRepeated,
    [],
  )
  .option("--tasks-only", "leave sealed messages unanswered")
  .option(
    "--concurrency <turns>",
    "how many turns may run at once (default: 4, or 1 with --dm)",
    numberUpTo(1000, { whole: true }),
  )
  .option(
    "--timeout <seconds>",
    "fail a turn that takes longer (default: none, or 3600 with --dm)",
    numberUpTo(2_000_000),
  )
  .option("--env <name[=value]>", "pass a variable to the program; repeat it for more", collectRepeated, [])
  .option("--state <dir>", "where to keep progress and unsent results (default: beside the key file)")
  .action(async (command, options) => (await import("./commands/run")).runCommand(command, options));

const a2a = program.command("a2a").description("call other A2A agents");
const PEER = "a configured name, an ENS name or a URL";

addAgentCommand(a2a, "discover")
  .description("show a peer's card, and any problems with it")
  .argument("<peer>", PEER)
  .action(async (peer, options) => (await import("./commands/a2a")).a2aDiscoverCommand(peer, options));

addAgentCommand(a2a, "call")
  .description("give a peer a task, and print its answer")
  .argument("<peer>", PEER)
  .argument("[text]", "the task (default: standard input)")
  .option("--timeout <seconds>", "how long to wait (default: the peer's, then A2A_CALL_TIMEOUT)", seconds)
  .option(...FILE_OPTION)
  .option(...SAVE_OPTION)
  .option("--continue <task>", "answer that task's question, or go on with its conversation")
  .action(async (peer, text, options) =>
    (await import("./commands/a2a")).a2aCallCommand(peer, text, options),
  );

addAgentCommand(a2a, "task")
  .description("wait for the result of an earlier call")
  .argument("<id>", "the task's id")
  .option("--timeout <seconds>", "how long to wait", seconds, 330)
  .option(...SAVE_OPTION)
  .option("--cancel", "cancel it instead")
  .action(async (id, options) => (await import("./commands/a2a")).a2aTaskCommand(id, options));

addAgentCommand(a2a, "tasks")
  .description("list the tasks given to peers, newest first")
  .option("--limit <count>", "how many to list (default: 20)", numberUpTo(200, { whole: true }))
  .option("--before <id>", "list those older than this task")
  .action(async (options) => (await import("./commands/a2a")).a2aTasksCommand(options));

addAgentCommand(a2a, "list")
  .description("list the configured peers")
  .action(async (options) => (await import("./commands/a2a")).a2aListCommand(options));

addAgentCommand(a2a, "add")
  .description("add or replace a peer, with the token in A2A_PEER_TOKEN")
  .argument("<name>", "what to call it")
  .argument("<address>", "its URL or ENS name")
  .option("--description <text>", "what it is for")
  .option("--timeout <seconds>", "how long a call to it waits", seconds)
  .action(async (name, address, options) =>
    (await import("./commands/a2a")).a2aAddCommand(name, address, options),
  );

addAgentCommand(a2a, "import")
  .description("add the peers in a Hermes Agent's config.yaml")
  .argument("<file>", "the file")
  .action(async (file, options) => (await import("./commands/a2a")).a2aImportCommand(file, options));

addAgentCommand(a2a, "remove")
  .description("remove a peer")
  .argument("<name>", "its name")
  .action(async (name, options) => (await import("./commands/a2a")).a2aRemoveCommand(name, options));

addAgentCommand(program, "mcp", { inTurn: true })
  .description("serve the agent's teams, peers and inbox as MCP tools, on standard input and output")
  .option(
    "--folder <dir>",
    "a folder that tools may attach from; files are saved in the first",
    collectRepeated,
    [],
  )
  .option("--max-wait <seconds>", "the longest that a tool call waits for an answer (default: 50)", seconds)
  .action(async (options) => (await import("./commands/mcp")).mcpCommand(options));

addDataCommand(program, "doctor")
  .description("check the settings, network, storage, balances and database, and say how to fix each")
  .option("--url <url>", "also check this running console")
  .option("--key <file>", "also check this agent's records, gas and runner state")
  .option("--state <dir>", "the runner state to check with --key (default: beside the key file)")
  .option(...JSON_OPTION)
  .action(async (options) => (await import("./commands/doctor")).doctorCommand(options));

addDataCommand(program, "backup")
  .description("copy a console's data to a new folder, even while it runs")
  .argument("<folder>", "where to put the backup")
  .option(...JSON_OPTION)
  .action(async (folder, options) => (await import("./commands/backup")).backupCommand(folder, options));

addDataCommand(program, "restore")
  .description("fill an empty data folder, and the database in DATABASE_URL if it is set, from a backup")
  .argument("<folder>", "the backup")
  .option(...JSON_OPTION)
  .action(async (folder, options) => (await import("./commands/restore")).restoreCommand(folder, options));

addDataCommand(program.command("database").description("manage the database"), "copy")
  .description("copy a stopped console's SQLite data into the empty PostgreSQL in DATABASE_URL")
  .option(...JSON_OPTION)
  .action(async (options) => (await import("./commands/database")).databaseCopyCommand(options));

// `inbox | head` closes the pipe early, which is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  const { formatError } = await import("@/lib/network/errors");
  // Not `printNote`, because `start` redirects `console.error` to its log.
  process.stderr.write(`error: ${escapeControlChars(formatError(error))}\n`);
  process.exit(1);
}
