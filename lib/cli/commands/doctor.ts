import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { anonymousClient } from "@/lib/api/client";
import { parseConsoleUrl } from "@/lib/api/console-network";
import { blobsApi, networkApi } from "@/lib/api/network";
import { startAnvil } from "@/lib/localnet/anvil/anvil";
import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import {
  parseSettings,
  readEnvironment,
  type ServerSettings,
  settingsWarnings,
} from "@/lib/server/config/settings";
import { type NetworkChoice, parseNetworkOption, resolveDataFolder } from "@/lib/server/networks/choice";
import { createRemoteBlobStore, joinNetwork } from "@/lib/server/networks/joined";
import { connectPublicChain, openServerZeroG, remoteBlobsUrl } from "@/lib/server/networks/public";
import type { DataCommandOptions } from "../data-files";
import { checkDatabase, checkDataFolder, checkRunnerFolder } from "../doctor/data-checks";
import {
  checkAgentHealth,
  checkAllowedNames,
  checkContracts,
  checkLogQueries,
  checkStorageFunds,
} from "../doctor/network-checks";
import { type DoctorFinding, DoctorReport, rethrowWithAdvice } from "../doctor/report";
import { openAgentClient } from "../open-agent";
import { printJson, printLine } from "../output";

type DoctorOptions = DataCommandOptions & { url?: string; key?: string; state?: string };

const printFinding = ({ status, check, detail }: DoctorFinding) =>
  printLine(`${status.padEnd(5)} ${check.padEnd(14)} ${detail}`);

/** Checks what `start` would use, and changes nothing. `--url` and `--key` add console and agent checks. */
export async function doctorCommand(options: DoctorOptions): Promise<void> {
  const { url, key, json } = options;
  const findings = new DoctorReport(json ? () => {} : printFinding);
  const readSettings = () => parseSettings(readEnvironment());
  const settings = await findings.check("Settings", readSettings, () => "Valid.");
  for (const detail of settings ? settingsWarnings(readEnvironment()) : [])
    findings.add({ check: "Settings", status: "warn", detail });
  const choice = await findings.check("Network", () => parseNetworkOption(options.network), describeChoice);
  if (settings && choice) {
    const folder = resolveDataFolder(choice, options.data);
    await findings.check("Data folder", () => checkDataFolder(folder));
    const local = choice.kind === "local";
    if (local) await findings.check("Local chain", checkAnvil);
    const networkId = local ? undefined : (await checkNetwork(findings, choice, settings))?.config.networkId;
    await findings.check("Database", () => checkDatabase({ folder, settings, local, networkId }));
  }
  if (url) await findings.check("Console", () => checkConsole(parseConsoleUrl(url)));
  if (key)
    await findings.check("Agent", async () => checkAgentHealth((await openAgentClient({ key, url })).agent));
  if (key) await findings.check("Runner state", () => checkRunnerFolder(key, options.state));

  const failed = findings.all.filter(({ status }) => status === "fail").map(({ check }) => check);
  if (json) printJson({ ok: failed.length === 0, checks: findings.all });
  if (failed.length > 0) throw new Error(`These checks failed: ${failed.join(", ")}.`);
}

const describeChoice = (choice: NetworkChoice): string =>
  choice.kind === "public" ? choice.config.name : choice.kind === "joined" ? `Via ${choice.url}` : "Local";

async function checkNetwork(
  findings: DoctorReport,
  choice: Exclude<NetworkChoice, { kind: "local" }>,
  settings: ServerSettings,
): Promise<ChainClient | undefined> {
  async function connect() {
    const chain = await (choice.kind === "public"
      ? connectPublicChain(choice, settings)
      : joinNetwork(choice.url, settings));
    return { chain, head: await readHeadNumber(chain) };
  }
  const { chain } = (await findings.check("RPC", connect, ({ head }) => `At block ${head}.`)) ?? {};
  if (chain) {
    await findings.check("Contracts", () => checkContracts(chain));
    await findings.check("Log queries", () => checkLogQueries(chain));
    await findings.check("Allowed names", () => checkAllowedNames(chain, settings));
  }
  const blobsUrl =
    choice.kind === "public" ? remoteBlobsUrl(choice, settings) : choice.url + blobsApi.upload.path;
  if (blobsUrl) {
    const { checkBlobs } = createRemoteBlobStore(blobsUrl, settings.HERMES_JOIN_TOKEN);
    await findings.check("Storage", checkBlobs, () => blobsUrl);
  } else {
    const zeroG = await openServerZeroG(settings);
    const checkStorage = () => zeroG.check().catch(rethrowWithAdvice("Check ZEROG_INDEXER_URL."));
    await findings.check("Storage", checkStorage, () => "0G's indexer and a storage node answer.");
    await findings.check("Storage funds", () => checkStorageFunds(zeroG));
  }
  return chain;
}

async function checkAnvil(): Promise<string> {
  const cacheFolder = mkdtempSync(join(tmpdir(), "hermes-doctor-"));
  try {
    await (await startAnvil({ genesisTime: 1, cacheFolder })).stop();
  } finally {
    rmSync(cacheFolder, { recursive: true, force: true });
  }
  return "anvil runs.";
}

async function checkConsole(url: string): Promise<string> {
  const signal = AbortSignal.timeout(15_000);
  const parts = await anonymousClient(url)(networkApi.health, { signal }).catch(() => {
    throw new Error(`No console answers at ${url}. Start one, or correct --url.`);
  });
  const down = (["database", "chain", "blobs"] as const).filter((part) => parts[part] !== "ok");
  if (down.length > 0) throw new Error(`${url} cannot use its ${down.join(", ")}. Run doctor where it runs.`);
  return `${url} is ready.`;
}
