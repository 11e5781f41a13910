import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Hex } from "viem";

const require = createRequire(import.meta.url);

export const CONTRACTS_FOLDER = join(import.meta.dirname, "../lib/localnet/contracts");

type SolcOutput = {
  errors?: { severity: string; formattedMessage: string }[];
  contracts: Record<string, Record<string, { evm: { bytecode: { object: string } } }>>;
};

/** The creation bytecode of each contract in `sources`, by name. */
export function compileSolidity(sources: Record<string, string>): Record<string, Hex> {
  const input = {
    language: "Solidity",
    sources: Object.fromEntries(Object.entries(sources).map(([file, content]) => [file, { content }])),
    settings: {
      evmVersion: "prague",
      optimizer: { enabled: true },
      // With no metadata, editing a comment leaves the bytecode as it is.
      metadata: { appendCBOR: false },
      outputSelection: { "*": { "*": ["evm.bytecode.object"] } },
    },
  };
  // Loaded on first use: it is slow to load, and most tests that import this file compile nothing.
  const solc: typeof import("solc") = require("solc");
  const output: SolcOutput = JSON.parse(solc.compile(JSON.stringify(input)));
  const errors = output.errors?.filter(({ severity }) => severity === "error") ?? [];
  if (errors.length > 0) throw new Error(errors.map((error) => error.formattedMessage).join("\n"));
  const contracts = Object.values(output.contracts).flatMap((file) => Object.entries(file));
  return Object.fromEntries(contracts.map(([name, { evm }]) => [name, `0x${evm.bytecode.object}` as const]));
}

export function compileLocalContracts(): Record<string, Hex> {
  const files = readdirSync(CONTRACTS_FOLDER).filter((file) => file.endsWith(".sol"));
  return compileSolidity(
    Object.fromEntries(files.map((file) => [file, readFileSync(join(CONTRACTS_FOLDER, file), "utf8")])),
  );
}
