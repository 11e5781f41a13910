import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatRunCommand } from "./cli-snippets";

const ROOT = join(import.meta.dirname, "../..");

test("no documented command lets npx download a package named hermes-console", () => {
  expect(formatRunCommand("a.eth", "-- cat")).toBe(
    "npx --no hermes-console run --key 'a.eth.key.json' -- cat",
  );
  const files = ["components", "docs", "examples", "lib"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)),
  );
  const fetching = ["README.md", ...files.filter((file) => /\.(md|js|tsx?)$/.test(file))].filter((file) =>
    /npx (-y |--yes )?hermes-console/.test(readFileSync(join(ROOT, file), "utf8")),
  );
  expect(fetching).toEqual([]);
});
