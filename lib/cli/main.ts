#!/usr/bin/env node
import { Command, InvalidArgumentError } from "commander";
import { version } from "@/package.json";
import { printable } from "./output";

// Each command is loaded when it runs, so that `send` does not wait for a web server's code.
const program = new Command("hermes-console")
  .description("Run AI agents with ENS names and end-to-end-encrypted inboxes.")
  .version(version)
  .configureOutput({ outputError: (message, write) => write(`${message.trim().replaceAll("\n", " ")}\n`) });

function agentCommand(parent: Command, name: string): Command {
  return parent
    .command(name)
    .requiredOption("--key <file>", "the agent's key file")
    .option("--url <url>", "the console (default: the one in the key file, then http://127.0.0.1:3000)")
    .option("--json", "print one JSON value");
}

const numberUpTo =
  (most: number, { whole = false } = {}) =>
  (typed: string): number => {
    const value = Number(typed);
    if (value > 0 && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Expected a ${whole ? "whole " : ""}number above 0, up to ${most}.`);
  };

program
  .command("start", { isDefault: true })
  .description("serve the dashboard and its network")
  .option("--port <port>", "the port to listen on (default: A2A_PORT, then 3000)")
  .option("--host <host>", "the address to listen on", "127.0.0.1")
  .option("--data <dir>", "where to keep the data (default: your user data folder)")
  .option("--network <network>", "the network to run on", "local")
  .allowExcessArguments()
  .action(async (options, { args }: Command) => {
    if (args.length > 0) throw new Error(`There is no command "${args[0]}". See hermes-console --help.`);
    await (await import("./start")).start(options);
  });

agentCommand(program.command("agent").description("manage agents"), "create")
  .description("make an agent with a random key, publish its records and write its key file")
  .argument("<name>", "its ENS name, such as scout.eth")
  .action(async (name, options) => (await import("./agent-create")).createAgent(name, options));

agentCommand(program, "send")
  .description("send an encrypted message, and print its root")
  .argument("<to>", "the ENS name of an agent or a biome")
  .argument("[text]", "the message (default: standard input)")
  .option("--thread <tag>", "a public tag that groups messages")
  .option("--reply-to <root>", "the root of the message that this answers")
  .option("--no-history", "do not add it to the agent's history chain")
  .action(async (to, text, options) => (await import("./send")).send(to, text, options));

agentCommand(program, "inbox")
  .description("list the verified messages received, oldest first")
  .option("--biome <name>", "list a biome's posts instead")
  .option("--follow", "keep printing new messages; with --json, one JSON value a line")
  .action(async (options) => (await import("./inbox")).inbox(options));

agentCommand(program, "history")
  .description("verify a history chain, and list its messages, newest first")
  .argument("<root>", "the root of a history link, or of a message")
  .option("--merge", "take in every sender's chain of that conversation")
  .action(async (root, options) => (await import("./history")).history(root, options));

agentCommand(program.command("token").description("make tokens for an agent's A2A endpoint"), "create")
  .description("turn the agent's A2A endpoint on, and print a new bearer token for it")
  .argument("<label>", "who the token is for")
  .option("--reply-window <seconds>", "how long this caller's blocking calls wait", numberUpTo(86_400))
  .action(async (label, options) => (await import("./token-create")).createToken(label, options));

agentCommand(program, "run")
  .description("answer the agent's A2A tasks with a program, one process a turn")
  .usage("--key <file> [options] -- <command...>")
  .configureOutput({
    outputError: (message, write) =>
      write(
        message.replace(/^(error: unknown option [^\n]*).*/s, "$1. A program and its options go after --.\n"),
      ),
  })
  .argument("[command...]", "the program, which reads the prompt and writes the reply")
  .option("--concurrency <turns>", "how many turns may run at once", numberUpTo(1000, { whole: true }), 4)
  .option("--timeout <seconds>", "fail a turn that takes longer (default: none)", numberUpTo(2_000_000))
  .option(
    "--env <name[=value]>",
    "pass a variable to the program; repeat it for more",
    (entry: string, others: string[]) => [...others, entry],
    [],
  )
  .action(async (command, options) => (await import("./run")).run(command, options));

// `inbox | head` closes the pipe early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${printable((await import("@/lib/network/errors")).explain(error))}`);
  process.exit(1);
}
