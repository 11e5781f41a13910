// Recompiles the committed bytecode.json, so that running the console needs no Solidity compiler.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONTRACTS_FOLDER, compileLocalContracts } from "./solidity";

const bytecode = JSON.stringify(compileLocalContracts(), null, 2);
writeFileSync(join(CONTRACTS_FOLDER, "bytecode.json"), `${bytecode}\n`);
