import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";

export const CALLER_COUNT = 16;

export type LoadTarget = { url: string; token?: string };

const agent = new Agent({ keepAlive: true });

/** Uses `node:http`, because the CPU cost of `fetch` would distort the measurement. */
export async function callA2a({ url, token }: LoadTarget, method: string, params: unknown): Promise<string> {
  const headers = {
    "content-type": "application/json",
    "a2a-version": "1.0",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const sent = request(url, { method: "POST", agent, headers }).end(
    JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  );
  const [response] = await once(sent, "response");
  return text(response);
}

export async function sendTask(target: LoadTarget, text: string, configuration: object) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const body = await callA2a(target, "SendMessage", { message, configuration });
  return { task: JSON.parse(body).result?.task, body };
}

/** Sends `count` tasks from concurrent callers, checks each response, and returns tasks per second. */
export async function measureTaskRate(
  target: LoadTarget,
  count: number,
  { waits }: { waits: boolean },
): Promise<number> {
  let remaining = count;
  async function caller(): Promise<void> {
    while (remaining-- > 0) {
      const prompt = `Sum up report ${randomUUID()} in one paragraph.`;
      const { task, body } = await sendTask(target, prompt, { returnImmediately: !waits });
      const isCorrect = waits
        ? task?.status.state === "TASK_STATE_COMPLETED" && task.artifacts[0].parts[0].text === prompt
        : task?.id;
      if (!isCorrect) throw new Error(`${target.url} answered ${body}`);
    }
  }
  return (1000 * count) / (await measureCallersMs(caller));
}

export const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

export async function measureMs(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export const measureCallersMs = (caller: () => Promise<void>): Promise<number> =>
  measureMs(() => Promise.all(Array.from({ length: CALLER_COUNT }, caller)));

export async function measureMedianMs(work: () => unknown, rounds: number, warmUps = 0): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < warmUps + rounds; round++) times.push(await measureMs(work));
  return median(times.slice(warmUps));
}

/** Prints two figures and their ratio. */
export function printGrowth(label: string, before: number, after: number, digits: number): void {
  const figures = before.toFixed(digits).padStart(6) + after.toFixed(digits).padStart(8);
  console.log(`  ${label.padEnd(30)}${figures}  ${(after / before).toFixed(2)}×`);
}

/** Takes each measurement in turn, so that background load affects all equally, and returns their medians. */
export async function measureInRotation(
  measurements: (() => Promise<number>)[],
  { rounds, warmUps }: { rounds: number; warmUps: number },
): Promise<number[]> {
  const results = measurements.map((): number[] => []);
  for (let round = 0; round < warmUps + rounds; round++)
    for (const [index, measure] of measurements.entries()) results[index]?.push(await measure());
  return results.map((each) => median(each.slice(warmUps)));
}
