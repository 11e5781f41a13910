import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startAnvil } from "@/lib/localnet/anvil";
import { parseConsoleUrl } from "@/lib/network/console-network";
import { type Ledger, readHead } from "@/lib/network/network";
import { chooseNetwork, dataFolderOf, type NetworkChoice } from "@/lib/server/networks/choice";
import { joinBlobs, joinNetwork } from "@/lib/server/networks/joined";
import { borrowedBlobsUrl, connectChain, openZeroG } from "@/lib/server/networks/public";
import { parseSettings, readEnvironment, type Settings, settingsWarnings } from "@/lib/server/settings";
import type { DataOptions } from "../data";
import { openAgent } from "../open-agent";
import { printable, printJson } from "../output";
import { examineDatabase, examineFolder, examineRunnerState } from "./data-checks";
import { advising, type Finding, Findings } from "./finding";
import { examineAgent, examineContracts, examineLogs, examineNames, examinePayer } from "./network-checks";

type Options = DataOptions & { url?: string; key?: string; state?: string };

const show = ({ status, check, detail }: Finding) =>
  console.log(printable(`${status.padEnd(5)} ${check.padEnd(14)} ${detail}`));

/** Checks what `start` would use, and changes nothing. `--url` and `--key` add console and agent checks. */
export async function doctor(options: Options): Promise<void> {
  const { url, key, json } = options;
  const findings = new Findings(json ? () => {} : show);
  const settings = await findings.check(
    "Settings",
    () => parseSettings(readEnvironment()),
    () => "Valid.",
  );
  for (const detail of settings ? settingsWarnings(readEnvironment()) : [])
    findings.add({ check: "Settings", status: "warn", detail });
  const choice = await findings.check("Network", () => chooseNetwork(options.network), describeChoice);
  if (settings && choice) {
    const folder = dataFolderOf(choice, options.data);
    await findings.check("Data folder", () => examineFolder(folder));
    if (choice.kind === "local") await findings.check("Local chain", examineAnvil);
    const ledger = choice.kind === "local" ? undefined : await checkNetwork(findings, choice, settings);
    await findings.check("Database", () =>
      examineDatabase({
        folder,
        settings,
        local: choice.kind === "local",
        networkId: ledger?.facts.networkId,
      }),
    );
  }
  if (url) await findings.check("Console", () => examineConsole(parseConsoleUrl(url)));
  if (key) await findings.check("Agent", async () => examineAgent((await openAgent({ key, url })).agent));
  if (key) await findings.check("Runner state", () => examineRunnerState(key, options.state));

  const failed = findings.all.filter(({ status }) => status === "fail").map(({ check }) => check);
  if (json) printJson({ ok: failed.length === 0, checks: findings.all });
  if (failed.length > 0) throw new Error(`These checks failed: ${failed.join(", ")}.`);
}

const describeChoice = (choice: NetworkChoice): string =>
  choice.kind === "public" ? choice.facts.name : choice.kind === "joined" ? `Via ${choice.url}` : "Local";

async function checkNetwork(
  findings: Findings,
  choice: Exclude<NetworkChoice, { kind: "local" }>,
  settings: Settings,
): Promise<Ledger | undefined> {
  async function connect() {
    const ledger = await (choice.kind === "public"
      ? connectChain(choice, settings)
      : joinNetwork(choice.url, settings));
    return { ledger, head: await readHead(ledger) };
  }
  const { ledger } = (await findings.check("RPC", connect, ({ head }) => `At block ${head}.`)) ?? {};
  if (ledger) {
    await findings.check("Contracts", () => examineContracts(ledger));
    await findings.check("Log queries", () => examineLogs(ledger));
    await findings.check("Allowed names", () => examineNames(ledger, settings));
  }
  const blobsUrl = choice.kind === "public" ? borrowedBlobsUrl(choice, settings) : `${choice.url}/api/blobs`;
  if (blobsUrl) {
    await findings.check(
      "Storage",
      joinBlobs(blobsUrl, settings.HERMES_JOIN_TOKEN).checkBlobs,
      () => blobsUrl,
    );
  } else {
    const zeroG = await openZeroG(settings);
    const examine = () => zeroG.check().catch(advising("Check ZEROG_INDEXER_URL."));
    await findings.check("Storage", examine, () => "0G's indexer and a storage node answer.");
    await findings.check("Storage funds", () => examinePayer(zeroG));
  }
  return ledger;
}

async function examineAnvil(): Promise<string> {
  const cacheFolder = mkdtempSync(join(tmpdir(), "hermes-doctor-"));
  try {
    await (await startAnvil({ genesisTime: 1, cacheFolder })).stop();
  } finally {
    rmSync(cacheFolder, { recursive: true, force: true });
  }
  return "anvil runs.";
}

async function examineConsole(url: string): Promise<string> {
  const parts: Record<string, string> = await fetch(`${url}/api/health`, {
    signal: AbortSignal.timeout(15_000),
  })
    .then((response) => response.json())
    .catch(() => {
      throw new Error(`No console answers at ${url}. Start one, or correct --url.`);
    });
  const down = ["database", "chain", "blobs"].filter((part) => parts[part] !== "ok");
  if (down.length > 0) throw new Error(`${url} cannot use its ${down.join(", ")}. Run doctor where it runs.`);
  return `${url} is ready.`;
}
