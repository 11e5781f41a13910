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
      const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: prompt }] };
      const body = await callA2a(target, "SendMessage", {
        message,
        configuration: { returnImmediately: !waits },
      });
      const task = JSON.parse(body).result?.task;
      const isCorrect = waits
        ? task?.status.state === "TASK_STATE_COMPLETED" && task.artifacts[0].parts[0].text === prompt
        : task?.id;
      if (!isCorrect) throw new Error(`${target.url} answered ${body}`);
    }
  }
  const startedAt = performance.now();
  await Promise.all(Array.from({ length: CALLER_COUNT }, caller));
  return (1000 * count) / (performance.now() - startedAt);
}

export const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** The median time of 200 calls, after 100 warm-up calls. */
export async function measureMedianMs(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 300; round++) {
    const startedAt = performance.now();
    await work();
    times.push(performance.now() - startedAt);
  }
  return median(times.slice(100));
}
