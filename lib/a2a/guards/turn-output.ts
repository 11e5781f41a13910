import type { Guarded, TaskEvent } from "../task/events";
import type { Artifact, Part } from "../task/message";
import { INPUT_REQUIRED, type WorkerEvent } from "../task/worker-protocol";
import { type GuardedParts, guardParts, type RedactOptions, redact } from "./outbound";
import { continuesFile, isFilePart, isProsePart, proseOf } from "./parts";
import { bufferChunk, EMPTY_STREAM_TAIL, mayEndInSecret, type StreamTail } from "./stream";

/** The outbound guard's state between a turn's reports. It is stored, so only ever add fields. */
export type TurnOutputState = {
  /** The end of the reply, kept back while it may be the start of a secret. */
  held: string;
  /** The end of the reply that has been sent, unredacted. */
  before?: string;
  /** `held` and `before` for each artifact that may be continued. */
  tails: [artifactId: string, held: string, before?: string][];
  /** The ids of the artifacts that are held back as `chunk` events until they are complete. */
  pending?: string[];
  /** Some of the reply has been sent. */
  spoke: boolean;
};

export type ArtifactChunk = { artifact: Artifact; append?: boolean };

export type TurnOutputOptions = Pick<RedactOptions, "hidesAddress"> & {
  /** The caller's token is trusted, so the guard only flags. */
  trusted?: boolean;
  /** Each pending artifact's chunks, updated in place. Required by any call that may complete one. */
  chunks?: Map<string, ArtifactChunk[]>;
};

type ArtifactEvent = Extract<WorkerEvent, { type: "artifact" }>;

/** How many artifacts' tails are kept, in case a worker appends to one without announcing it. */
const MAX_REMEMBERED_ARTIFACTS = 8;
/** Past this many pending artifacts, one that announces no further chunk is treated as complete. */
const MAX_PENDING = 256;

const isContinued = ({ append, last }: ArtifactEvent): boolean =>
  last === false || (append === true && !last);

/**
 * Whether to hold an artifact back until the guard has seen all of it. In A2A, any artifact may continue
 * until a chunk is marked last. That matters for files, and for text that may end in the middle of a secret.
 */
function mustHoldBack({ pending = [] }: TurnOutputState, event: ArtifactEvent): boolean {
  const { artifact, append, last } = event;
  if (append && pending.includes(artifact.artifactId)) return true;
  if (last) return false;
  const hasFile = artifact.parts.some(isFilePart);
  if (isContinued(event)) return hasFile;
  return pending.length < MAX_PENDING && (hasFile || mayEndInSecret(artifact.parts.at(-1)?.text ?? ""));
}

/** Flattens an artifact's chunks. A text file's are joined, or its later chunks would look like prose. */
function flattenChunks(chunks: ArtifactChunk[]): Part[] {
  const parts: Part[] = [];
  for (const { artifact } of chunks) {
    const [file, next] = [parts.at(-1), artifact.parts[0]];
    const joins = file?.text !== undefined && next && continuesFile(file, next);
    if (joins) parts[parts.length - 1] = { ...file, text: `${file.text}${next.text}` };
    parts.push(...artifact.parts.slice(joins ? 1 : 0));
  }
  return parts;
}

/** Returns the fields that the caller gets, with the guard's marks and the originals attached. */
export function withGuardMarks<T extends object>(
  original: T,
  guarded: T,
  { redacted, withheld }: Omit<GuardedParts, "parts">,
  trusted = false,
): Guarded<T> {
  if (redacted.length + withheld.length === 0) return original;
  if (trusted)
    return { ...original, flagged: [...redacted, ...withheld.map((name) => `credential in ${name}`)] };
  return {
    ...guarded,
    ...(redacted.length > 0 && { redacted }),
    ...(withheld.length > 0 && { withheld }),
    original,
  };
}

/** Passes one turn's reply and artifacts through the outbound guard, and records them as events. */
export class TurnOutput {
  constructor(
    readonly state: TurnOutputState,
    readonly options: TurnOutputOptions,
    readonly record: (event: TaskEvent) => void,
  ) {}

  /** Guards a complete text, such as a question. It is truncated to `maxLength` after redaction. */
  guard(text: string, { before = "", maxLength = Infinity } = {}): Guarded<{ text: string }> {
    const { hidesAddress, trusted } = this.options;
    const kinds = new Set<string>();
    const guarded = { text: redact(text, kinds, { hidesAddress, before }).slice(0, maxLength) };
    const found = { redacted: [...kinds], withheld: [] };
    return withGuardMarks({ text: text.slice(0, maxLength) }, guarded, found, trusted);
  }

  /** Appends to the reply. Nothing is sent while its start could still be the `INPUT_REQUIRED` marker. */
  write(text: string): void {
    const { state } = this;
    state.held += text;
    const opening = state.spoke ? undefined : state.held.trimStart().slice(0, INPUT_REQUIRED.length);
    if (opening === undefined || !INPUT_REQUIRED.startsWith(opening)) this.#sendReply({ last: false });
  }

  /** If the reply starts with `INPUT_REQUIRED`, empties the reply and returns the question. */
  takeQuestion(): string | undefined {
    const { state } = this;
    const reply = state.held.trimStart();
    if (state.spoke || !reply.startsWith(INPUT_REQUIRED)) return undefined;
    state.held = "";
    return reply.slice(INPUT_REQUIRED.length);
  }

  attach(event: ArtifactEvent): void {
    const { state } = this;
    const { artifact, append, last } = event;
    const { artifactId } = artifact;
    const { trusted, chunks } = this.options;
    const waits = !trusted && mustHoldBack(state, event);
    const [, held = "", before = ""] = (append && state.tails.find(([id]) => id === artifactId)) || [];
    const { parts, tail } = holdBack({ held, before }, artifact.parts, !waits && isContinued(event));
    const chunk = { artifact: { ...artifact, parts }, append };
    const earlier = (append && state.pending?.includes(artifactId) && chunks?.get(artifactId)) || [];
    state.pending = state.pending?.filter((id) => id !== artifactId);
    state.tails = state.tails.filter(
      ([id, text], index) =>
        id !== artifactId && (text || state.tails.length - index < MAX_REMEMBERED_ARTIFACTS),
    );
    if (!waits) {
      state.tails.push([artifactId, tail.held, tail.before]);
      this.#sendArtifact({ ...chunk, last }, before);
      return;
    }
    earlier.push(chunk);
    if (last) this.#sendWhole(earlier);
    else {
      state.pending = [...(state.pending ?? []), artifactId];
      chunks?.set(artifactId, earlier);
      this.record({ type: "chunk", ...chunk });
    }
  }

  /** Sends everything that is held back. Unless the turn is `over`, its worker may still send more. */
  flush({ over }: { over: boolean }): void {
    const { state } = this;
    for (const [artifactId, text, before] of state.tails)
      if (text)
        this.#sendArtifact({ artifact: { artifactId, parts: [{ text }] }, append: true, last: over }, before);
    for (const artifactId of state.pending ?? []) this.#sendWhole(this.options.chunks?.get(artifactId) ?? []);
    this.#sendReply({ last: true }, over || undefined);
    Object.assign(state, { tails: [], pending: undefined }, over && { before: undefined });
  }

  #sendReply(chunk: { last: boolean }, last?: true): void {
    const { state } = this;
    const { held, before = "" } = state;
    const { ready, tail } = bufferChunk({ held, before }, "", chunk);
    if (ready === "") return;
    this.record({ type: "text", ...this.guard(ready, { before }), last });
    Object.assign(state, tail, { spoke: true });
  }

  #sendWhole(chunks: ArtifactChunk[]): void {
    const [first] = chunks;
    if (!first) return;
    const artifact = { ...first.artifact, parts: flattenChunks(chunks) };
    this.#sendArtifact({ ...first, artifact, last: true });
  }

  #sendArtifact({ artifact, append, last }: ArtifactChunk & { last?: boolean }, before = ""): void {
    const { hidesAddress, trusted } = this.options;
    const { parts, redacted, withheld } = guardParts(artifact.parts, { hidesAddress, before });
    const kinds = new Set(redacted);
    const guarded = { ...artifact, name: artifact.name && redact(artifact.name, kinds), parts };
    const found = { redacted: [...kinds], withheld };
    const marked = withGuardMarks({ artifact }, { artifact: guarded }, found, trusted);
    this.record({ type: "artifact", ...marked, append, last });
  }
}

/** Prepends the held text to a chunk's parts. If more chunks follow, holds back this chunk's tail. */
function holdBack(
  { held, before }: StreamTail,
  chunk: Part[],
  continued: boolean,
): { parts: Part[]; tail: StreamTail } {
  const [first, ...others] = chunk;
  const joined = first && isProsePart(first) ? [{ ...first, text: held + first.text }, ...others] : undefined;
  const parts = joined ?? (held ? [{ text: held }, ...chunk] : chunk);
  const end = parts.at(-1);
  if (!end || !isProsePart(end)) return { parts, tail: EMPTY_STREAM_TAIL };
  const earlier = before + proseOf(parts.slice(0, -1)).join("");
  const { ready, tail } = bufferChunk({ held: "", before: earlier }, end.text, { last: !continued });
  return { parts: parts.with(-1, { ...end, text: ready }), tail };
}
