// Bundles the SDK's declarations into dist/sdk.d.ts.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { generateDtsBundle } from "dts-bundle-generator";
import { ROOT } from "./shell.js";

// The generator searches its usage graph once for each pair of a symbol (viem's too) and an export, which takes
// minutes with this many exports. This gives the same answers with one search for each symbol.
// It replaces a private method, so package.json pins the generator's version.
const { TypesUsageEvaluator } = createRequire(import.meta.url)(
  "dts-bundle-generator/dist/types-usage-evaluator.js",
);
let last = { symbol: {}, users: new Set() };
TypesUsageEvaluator.prototype.isSymbolUsedBySymbolImpl = function (
  /** @type {object} */ symbol,
  /** @type {object} */ user,
) {
  if (last.symbol !== symbol) {
    const users = new Set([symbol]);
    for (const each of users) for (const next of this.nodesParentsMap.get(each) ?? []) users.add(next);
    last = { symbol, users };
  }
  return last.users.has(user);
};

const [declarations = ""] = generateDtsBundle(
  [{ filePath: join(ROOT, "lib/sdk/index.ts"), output: { noBanner: true, exportReferencedTypes: false } }],
  { preferredConfigPath: join(ROOT, "tsconfig.json") },
);
// The generator drops `import * as z`, which would silently turn such a type into `any`.
if (declarations.includes("z.infer"))
  throw new Error("A public type of the SDK is derived from a zod schema. Write it out.");
writeFileSync(join(ROOT, "dist/sdk.d.ts"), declarations);
