import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";

const RUNNER = `
  import { watchProcessGroup } from ${JSON.stringify(join(import.meta.dirname, "watchdog.ts"))};
  const [released, watched] = JSON.parse(process.argv[1]);
  watchProcessGroup(...released)();
  watchProcessGroup(...watched);
  setTimeout(() => process.kill(process.pid, "SIGKILL"));`;

test("a reused watchdog ends the turn that was running when its runner died, and no earlier one", async () => {
  const scratch = scratchFolder(onTestFinished);
  const turns = ["turn", "turn\nwith \\n and spaces "].map((name) => {
    const program = spawn("sleep", ["60"], { detached: true });
    onTestFinished(() => void program.kill());
    mkdirSync(join(scratch, name));
    return { program, folder: join(scratch, name) };
  });
  const args = JSON.stringify(turns.map(({ program, folder }) => [program.pid, folder]));
  spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", RUNNER, args], {
    stdio: "inherit",
  });
  expect(await once(turns[1].program, "exit")).toEqual([null, "SIGKILL"]);
  await expect.poll(() => turns.map(({ folder }) => existsSync(folder))).toEqual([true, false]);
  expect(turns[0].program.signalCode).toBe(null);
});
