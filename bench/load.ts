import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";

export const CALLERS = 16;

export type Target = { url: string; token?: string };

const agent = new Agent({ keepAlive: true });

/** Uses `node:http`, because the CPU cost of `fetch` would distort the measurement. */
export async function call({ url, token }: Target, method: string, params: unknown): Promise<string> {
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
export async function rateOf(target: Target, count: number, { waits }: { waits: boolean }): Promise<number> {
  let left = count;
  async function caller(): Promise<void> {
    while (left-- > 0) {
      const words = `Sum up report ${randomUUID()} in one paragraph.`;
      const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: words }] };
      const answer = await call(target, "SendMessage", {
        message,
        configuration: { returnImmediately: !waits },
      });
      const task = JSON.parse(answer).result?.task;
      const right = waits
        ? task?.status.state === "TASK_STATE_COMPLETED" && task.artifacts[0].parts[0].text === words
        : task?.id;
      if (!right) throw new Error(`${target.url} answered ${answer}`);
    }
  }
  const began = performance.now();
  await Promise.all(Array.from({ length: CALLERS }, caller));
  return (1000 * count) / (performance.now() - began);
}

export const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** The median time of 200 calls, after 100 warm-up calls. */
export async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 300; round++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return median(times.slice(100));
}
