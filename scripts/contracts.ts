// Recompiles the committed bytecode.json, so that running the console needs no Solidity compiler.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONTRACTS_FOLDER, compileLocalContracts } from "./solidity";

writeFileSync(
  join(CONTRACTS_FOLDER, "bytecode.json"),
  `${JSON.stringify(compileLocalContracts(), null, 2)}\n`,
);
