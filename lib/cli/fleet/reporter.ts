import { createInterface } from "node:readline/promises";
import { getGasPrice } from "viem/actions";
import { estimateWriteGas, formatEth } from "@/lib/client/records/costs";
import { isLocalNetwork } from "@/lib/network/config";
import { formatError } from "@/lib/network/errors";
import type { ChainClient } from "@/lib/network/network";
import type { FleetConflict, FleetPlan } from "@/lib/runner/fleet/apply/plan";
import type { FleetReporter } from "@/lib/runner/fleet/reporter";
import { createAgentLog } from "../agent-log";
import { createNotePrinter, formatMessageBlock, printLine, printNote } from "../output";

const MAX_SHOWN_LENGTH = 4000;

/** Tells the fleet's owner what happens, in the terminal. With `yes`, it spends without asking. */
export function createFleetReporter(chain: ChainClient, yes: boolean): FleetReporter {
  const printError = createNotePrinter();
  return {
    logOf: createAgentLog,
    onNotice: createNotePrinter(),
    onError: (error) => printError(formatError(error)),
    onProblem: ({ name, error }) => printNote(`${name}: ${formatError(error)}`),
    onConflict: (conflict) => printNote(describeConflict(conflict)),
    onBrokenEdit: (error) => printNote(`${formatError(error)} Nothing has changed in the running fleet.`),
    onReady(agents) {
      printLine(`Ready: ${agents} ${agents === 1 ? "agent" : "agents"}`);
    },
    async confirm(plan) {
      if (yes || isLocalNetwork(chain.config)) return true;
      printNote(await describePlan(plan, chain));
      if (process.stdin.isTTY && (await askToSpend())) return true;
      printNote(`Nothing was published. To spend this on ${chain.config.name}, run "up --yes".`);
      return false;
    },
  };
}

async function askToSpend(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await terminal.question("Go ahead? [y/N] ").finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}

export async function describePlan({ changes }: FleetPlan, chain: ChainClient): Promise<string> {
  if (changes.length === 0) return "Nothing to publish.";
  const sum = (amounts: bigint[]) => amounts.reduce((total, amount) => total + amount, 0n);
  const gas = sum(changes.map(({ writes }) => estimateWriteGas(writes)));
  const value = sum(changes.map(({ writes }) => writes.value ?? 0n));
  const cost = isLocalNetwork(chain.config)
    ? `Cost: about ${gas.toLocaleString("en")} gas, which is free on the local network.`
    : `Cost: about ${formatEth(gas * (await getGasPrice(chain.client)), 2)}${value ? `, plus ${formatEth(value)} for the agents' gas` : ""}.`;
  return [...changes.map(({ description }) => description), cost].join("\n");
}

function describeConflict({ name, field, inFile, published }: FleetConflict): string {
  const show = (heading: string, text: string) =>
    formatMessageBlock(
      [heading],
      text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text,
    );
  return [
    `${name}: its ${field} has changed both in the file and elsewhere, so it is left alone.\n`,
    show("In the file:", inFile),
    show("Published:", published),
    'To keep the published one, copy it into the file. To replace it, run "up --overwrite".',
  ].join("");
}
