import { setTimeout as sleep } from "node:timers/promises";
import { findLine } from "@/lib/a2a/calling/discover";
import { cancelTask, getTask, type Line, pollPause, sendMessage, type Thread } from "@/lib/a2a/calling/line";
import type { Reading } from "@/lib/a2a/calling/reading";
import { type Access, PeerError } from "@/lib/a2a/calling/transport";
import { redactPart } from "@/lib/a2a/guards/outbound";
import { isSettled } from "@/lib/a2a/model/events";
import { assertMayForward, PolicyDeniedError } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { type Assignment, type Backend, type Finish, TurnError, type Workbench } from "../backend";
import type { Journal } from "../journal";

const SHELF = "a2a contexts";
/** As long as a console waits for a worker that gives no sign of life. */
const SILENCE_MS = 3_600_000;
const CANCEL_MS = 3000;

type Options = { access: Access; journal: Journal; policy(): Promise<AgentPolicy> };

/** Passes each turn to another A2A agent. That one has instructions of its own, so the Anima stays here. */
export function a2aBackend(url: string, { access, journal, policy }: Options): Backend {
  async function pass(
    { contextId, prompt, parts, biome }: Assignment,
    workbench: Workbench,
  ): Promise<Finish> {
    const { signal, send } = workbench;
    if (biome) assertMayForward(await policy(), { kind: "biome", name: biome }, { kind: "public" });
    const key = `${url} ${contextId}`;
    const files = parts.filter((part) => part.raw !== undefined || part.url !== undefined);
    const redacted = [{ text: prompt }, ...files].map((part) => redactPart(part, new Set()));
    const found = await findLine(url, { ...access, signal });
    const { line, reading } = await sendMessage(found, redacted, journal.get<Thread>(SHELF, key) ?? {}, {
      ...access,
      signal,
    });
    const { state, reply, artifacts, note, taskId, ...last } = await follow(line, reading, access, workbench);
    const asks = state === "input-required";
    journal.put(SHELF, key, {
      contextId: last.contextId ?? reading.contextId,
      taskId: asks ? taskId : undefined,
    });
    if (reply) send({ type: "text", text: reply });
    for (const artifact of artifacts) send({ type: "artifact", artifact });
    if (asks) return { state, text: note };
    if (state === "completed") return { state };
    return {
      state: state === "rejected" ? state : "failed",
      reason: note || `The other agent's task was ${state}.`,
    };
  }
  return {
    take: (assignment, workbench) =>
      pass(assignment, workbench).catch((error: unknown) => {
        if (error instanceof PolicyDeniedError)
          throw new TurnError(`The turn could not be passed on. ${error.message}`);
        throw error instanceof PeerError
          ? new TurnError(`The agent behind this one failed. ${error.message}`)
          : error;
      }),
  };
}

async function follow(
  line: Line,
  first: Reading,
  access: Access,
  { signal, send }: Workbench,
): Promise<Reading> {
  const { taskId = "" } = first;
  let reading = first;
  let heardAt = Date.now();
  let asked = 0;
  try {
    for (let polls = 0; !isSettled(reading.state); polls++) {
      await sleep(Math.max(asked, pollPause(polls)), undefined, { signal });
      try {
        const { note } = reading;
        reading = await getTask(line, taskId, { ...access, signal });
        [heardAt, asked] = [Date.now(), 0];
        if (!isSettled(reading.state) && reading.note !== note)
          send({ type: "progress", text: reading.note });
      } catch (error) {
        if (!(error instanceof PeerError && error.passing) || Date.now() - heardAt > SILENCE_MS) throw error;
        asked = error.retryAfterMs ?? 0;
      }
    }
    return reading;
  } finally {
    if (signal.aborted)
      await cancelTask(line, taskId, { ...access, signal: AbortSignal.timeout(CANCEL_MS) }).catch(() => {});
  }
}
