// Owner-only task data is sealed with the console's secret before it is stored: the originals of text that
// the guard changed, a program's log, and output that the guard has not checked yet.
import type { Life } from "@/lib/a2a/life";
import type { Happening, TaskEvent } from "@/lib/a2a/model/events";
import { seal, unseal } from "../sealing";

type Stored<T> = T & { sealed?: string };

const sealFields = (secret: string, fields: object): string => seal(secret, "tasks", fields);

export function sealEvent(secret: string, event: Happening): Stored<Happening> {
  if (event.type === "log") return { ...event, text: "", sealed: sealFields(secret, { text: event.text }) };
  if (event.type === "chunk") {
    const { artifact } = event;
    return {
      ...event,
      artifact: { ...artifact, name: undefined, parts: [] },
      sealed: sealFields(secret, { artifact }),
    };
  }
  if (!("original" in event)) return event;
  return { ...event, original: undefined, sealed: sealFields(secret, { original: event.original }) };
}

/** If the secret has changed, the sealed fields stay hidden, just as they are for the caller. */
function unsealFields<T extends object>(secret: string, { sealed, ...value }: Stored<T>): T {
  return { ...value, ...(sealed && unseal<object>(secret, "tasks", sealed)) } as T;
}

export const unsealEvents = (secret: string, events: TaskEvent[]): TaskEvent[] =>
  events.map((event) => unsealFields(secret, event));

export function sealLife(secret: string, life: Life): Life {
  const { hold } = life;
  if (!hold || (!hold.held && !hold.before && hold.tails.length === 0)) return life;
  const { held, before, tails } = hold;
  const stored = {
    ...hold,
    held: "",
    before: "",
    tails: [],
    sealed: sealFields(secret, { held, before, tails }),
  };
  return { ...life, hold: stored };
}

export const unsealLife = (secret: string, life: Life): Life => ({
  ...life,
  hold: life.hold && unsealFields(secret, life.hold),
});
