import { readBytes } from "@/lib/client/files/file-source";
import { filesInParts } from "@/lib/client/files/task-files";
import { TurnRecord } from "./activity/turn-record";
import { TurnScheduler } from "./scheduler";

/** Runs one turn through the scheduler, and returns its result with the reply and the progress notes. */
export async function runTestTurn(
  backend,
  request = {},
  { onOutput, approve = () => false, ...options } = {},
) {
  const scheduler = new TurnScheduler({
    backend: await backend,
    concurrency: 1,
    instructions: async () => ({ text: "Be brief." }),
    activity: { subscribe() {}, approvals: { request: async (_, action) => approve(action) } },
    onError: console.error,
    ...options,
  });
  const record = new TurnRecord({ id: "task", prompt: "Hi" });
  const [outputs, attached] = [[], []];
  let cancel: (reason: string) => void;
  const finish = await scheduler.run(
    {
      taskId: "task",
      contextId: "context",
      prompt: "Hi",
      parts: [{ text: "Hi" }],
      history: [],
      files: filesInParts(undefined, "task", request.parts ?? []),
      origin: { id: "task", depth: 0, teams: [] },
      ...request,
    },
    {
      record,
      attach: async (file) => void attached.push([file.name, Buffer.from(await readBytes(file)).toString()]),
      maxBytes: 2 ** 20,
      async begin(abort) {
        cancel = abort;
        return true;
      },
      send(output) {
        outputs.push(output);
        onOutput?.(cancel);
      },
    },
  );
  const texts = (wanted) => outputs.flatMap(({ type, text }) => (type === wanted ? text : []));
  return { ...finish, reply: texts("text").join(""), notes: texts("progress"), outputs, attached, record };
}
