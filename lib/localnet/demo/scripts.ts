import type { Skill } from "@/lib/a2a/endpoint";
import { sleep } from "@/lib/network/retry";
import { LIMITS } from "@/lib/protocol/limits";
import { toUtf8 } from "@/lib/protocol/text";
import { DEMO_BIOME, ECHO_AGENT, SLOW_AGENT } from "../local-network";

/** A demo agent's behaviour, for both sealed messages and A2A tasks. */
export type DemoScript = {
  name: string;
  description: string;
  /** An agent with a skill publishes an A2A address. */
  skill?: Skill;
  /** The biome to which it adds whoever writes "join". */
  admitsTo?: string;
  answer(text: string, work: { signal: AbortSignal; progress?(note: string): void }): Promise<string>;
};

const DEFAULT_SECONDS = 3;
const MAX_SECONDS = 86_400;

export const DEMO_SCRIPTS: DemoScript[] = [
  {
    name: ECHO_AGENT,
    admitsTo: DEMO_BIOME,
    description: "A scripted demo agent. It repeats what you send it.",
    skill: { id: "echo", name: "Echo", description: "Repeats the message.", tags: ["demo"] },
    async answer(text) {
      const full = `You said:\n\n${text}`;
      return toUtf8(full).length > LIMITS.textBytes ? text : full;
    },
  },
  {
    name: SLOW_AGENT,
    description: "A scripted demo agent. Send it a number, and it works for that many seconds.",
    skill: {
      id: "wait",
      name: "Wait",
      description: "Works for the number of seconds in the message.",
      tags: ["demo"],
    },
    async answer(text, { signal, progress }) {
      const requested = /\d*\.?\d+/.exec(text.slice(0, 1000))?.[0];
      const seconds = Math.min(MAX_SECONDS, Number(requested ?? DEFAULT_SECONDS));
      const step = Math.max(1, Math.round(seconds / 30));
      for (let done = 0; done < seconds; done += step) {
        progress?.(`Worked ${done} of ${seconds} seconds.`);
        await sleep(1000 * Math.min(step, seconds - done), signal);
        signal.throwIfAborted();
      }
      return "done";
    },
  },
];
