import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { collect, createA2aAgent, message, noteOf, replyOf, stateOf } from "./fixtures/a2a";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { readAllFiles } from "./fixtures/workspace";

const run = (workspace, { key }, script, flags = [], env = {}) =>
  workspace.spawn(["run", "--key", key, ...flags, "--", "sh", "-c", script], { env });

const isRunning = (pid) =>
  execFileSync("ps", ["-axo", "pid=,stat="], { encoding: "utf8" })
    .split("\n")
    .some((line) => new RegExp(`^\\s*${pid}\\s+[^Z\\s]`).test(line));

test("the program gets the prompt, the Anima, the files and only the chosen environment", async ({
  workspace,
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("program.eth");
  await (await Hermes.open(agent.key)).setAnima("Be brief.");
  writeFileSync(
    workspace.path("agent.cjs"),
    `const fs = require("fs"), { env } = process, read = (file) => fs.readFileSync(file, "utf8");
     console.error("Reading");
     console.log(JSON.stringify({
       prompt: read(0),
       instructions: read(env.HERMES_INSTRUCTIONS_FILE),
       files: fs.readdirSync(env.HERMES_FILES_DIR).map((name) => [name, read(env.HERMES_FILES_DIR + "/" + name)]),
       env: [env.CHOSEN, env.PRIVATE ?? null, env.HERMES_CONTEXT_ID.length],
     }));`,
  );
  workspace.spawn(["run", "--key", agent.key, "--env", "CHOSEN", "--", process.execPath, "agent.cjs"], {
    env: { CHOSEN: "yes", PRIVATE: "no" },
  });
  const parts = [{ text: "$(touch pwned); héllo" }, { raw: btoa("1,2"), filename: "../../九月计划.csv" }];
  const task = await agent.local.ask("", { parts });
  expect(JSON.parse(replyOf(task))).toEqual({
    prompt: expect.stringMatching(/^\[The message below .*\]\n\n\$\(touch pwned\); héllo\n\[File: /),
    instructions: "Be brief.",
    files: [["九月计划.csv", "1,2"]],
    env: ["yes", null, 32],
  });
  expect(existsSync(workspace.path("pwned"))).toBe(false);
  expect((await agent.api(`/api/tasks/${task.id}`)).events).toContainEqual(
    expect.objectContaining({ type: "log", text: "Reading" }),
  );
});

test("standard error goes to the owner alone, and output that is not text fails its turn", async ({
  workspace,
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("stderr.eth");
  const script = `echo "DEBUG /srv/secret.py" >&2; case "$(tail -n 1)" in crash) echo Traceback >&2; exit 1;; *) printf '\\377PDF';; esac`;
  const runner = run(workspace, agent, script);
  const events = await collect(agent.local.stream("SendStreamingMessage", { message: message("crash") }));
  const task = await agent.local.get(events[0].task.id);
  expect(noteOf(task)).toBe("The program exited with status 1.");
  expect(JSON.stringify([events, task])).not.toMatch(/DEBUG|Traceback/);
  const logged = (await agent.api(`/api/tasks/${task.id}`)).events.filter(({ type }) => type === "log");
  expect(logged.map(({ text }) => text).join("\n")).toBe("DEBUG /srv/secret.py\nTraceback");
  expect(runner.output.stderr).toContain("DEBUG /srv/secret.py\nTraceback\n");
  expect(noteOf(await agent.local.ask("binary"))).toContain("not UTF-8 text");

  const input = Buffer.from("%PDF-1.7\n\xe2\xe3\xcf\xd3", "latin1");
  const { code, stderr } = await workspace.run(["send", "--key", agent.key, "echo.hermes.eth"], { input });
  expect([code, stderr]).toEqual([1, expect.stringContaining("is not UTF-8 text")]);
});

test("work that is cut short is failed, with its partial output", async ({ workspace, newA2aAgent }) => {
  const agent = await newA2aAgent("cutshort.eth");
  const script =
    'printf "So far "; case "$(tail -n 1)" in exit) echo "No disk" >&2; exit 3;; flood) yes;; *) sleep 60;; esac';
  run(workspace, agent, script, ["--timeout", "5"]);
  const tasks = await Promise.all(["exit", "flood", "hang"].map((text) => agent.local.ask(text)));
  expect(tasks.map((task) => [stateOf(task), replyOf(task).slice(0, 7), noteOf(task)])).toEqual([
    ["failed", "So far ", "The program exited with status 3."],
    ["failed", "So far ", "The output passed the limit of 4 MiB."],
    ["failed", "So far ", "The turn passed its time limit of 5 seconds."],
  ]);
});

test("output that comes after the program's exit is waited for, and a note is a whole line", async ({
  workspace,
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("straggler.eth");
  const note = 'printf "password: hun" >&2; sleep 0.3; echo ter2 >&2';
  run(workspace, agent, `${note}; (for n in 1 2 3 4 5 6 7 8 9; do printf $n; sleep 0.2; done) &`, [
    "--stderr-progress",
  ]);
  const task = await agent.local.ask("Go");
  expect([stateOf(task), replyOf(task)]).toEqual(["completed", "123456789"]);
  const { events } = await agent.api(`/api/tasks/${task.id}`);
  expect(events.flatMap(({ type, text }) => (type === "progress" ? text : []))).toEqual([
    "password: [redacted]",
  ]);
});

test("a cancel, and the runner's own exit, end a stubborn program and its grandchildren", async ({
  workspace,
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("stubborn.eth");
  const runner = run(workspace, agent, 'trap "" TERM; (sleep 600 & echo "$$ $! "; wait) & wait');
  async function begin() {
    const { id } = await agent.local.submit("Go");
    await expect.poll(async () => replyOf(await agent.local.get(id)) ?? "").toMatch(/\d+ \d+/);
    const pids = replyOf(await agent.local.get(id)).match(/\d+/g);
    expect(pids.filter(isRunning)).toHaveLength(2);
    return { id, pids };
  }
  const cancelled = await begin();
  await agent.local.result("CancelTask", { id: cancelled.id });
  await expect.poll(() => cancelled.pids.filter(isRunning)).toEqual([]);

  const interrupted = await begin();
  runner.child.kill("SIGINT");
  expect((await runner.ended).code).toBe(0);
  await expect.poll(() => interrupted.pids.filter(isRunning)).toEqual([]);
  const task = await agent.local.get(interrupted.id);
  expect([stateOf(task), noteOf(task)]).toEqual([
    "failed",
    "The runner was stopped in the middle of this turn.",
  ]);
});

test("a result survives both a console that is down and a runner that is restarted", async ({
  workspace,
}) => {
  const first = await workspace.startConsole();
  const agent = await createA2aAgent(workspace, first, "patient.eth");
  const runner = run(workspace, agent, "touch began; until [ -e go ]; do sleep 0.1; done; printf Kept");
  const { id } = await agent.local.submit("Go");
  await expect.poll(() => existsSync(workspace.path("began"))).toBe(true);
  first.child.kill("SIGKILL");
  await first.ended;
  writeFileSync(workspace.path("go"), "");
  await expect.poll(() => runner.output.stderr).toContain(`Task ${id}: replied.`);
  runner.child.kill();
  expect((await runner.ended).stderr).toContain("Some results are not delivered yet");
  expect(readAllFiles(`${agent.key}.runner`)).not.toContain("Kept");

  await workspace.startConsole({ port: first.port });
  run(workspace, agent, "printf Again");
  await expect.poll(async () => stateOf(await agent.local.get(id))).toBe("completed");
  expect(replyOf(await agent.local.get(id))).toBe("Kept");
});

test("a runner that cannot start says why in one line", async ({ workspace, newA2aAgent }) => {
  const { key } = await newA2aAgent("nostart.eth");
  const cases = [
    [[], "Name the program to run"],
    [["python3", "-u", "agent.py"], "A program and its options go after --"],
    [["--", "no-such-program"], 'There is no program "no-such-program"'],
    [["--env", "UNSET", "--", "cat"], "--env UNSET: that variable is not set"],
    [["--concurrency", "0", "--", "cat"], "Expected a whole number above 0"],
  ];
  for (const [flags, cause] of cases) {
    const { code, stderr } = await workspace.run(["run", "--key", key, ...flags]);
    expect([code, stderr.trim().split("\n")]).toEqual([1, [expect.stringContaining(cause)]]);
  }
});
