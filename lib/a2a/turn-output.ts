import { type GuardedParts, guardParts, type RedactOptions, redact } from "./guards/outbound";
import { fileText, isFile, isProse, proseOf } from "./guards/parts";
import { NO_TAIL, type StreamTail, takeChunk } from "./guards/stream";
import type { GuardMarks, Happening, TaskEvent } from "./model/events";
import type { Artifact, Part } from "./model/message";
import { unguarded } from "./model/originals";
import { storyOf } from "./model/story";
import { INPUT_REQUIRED, type News } from "./model/work";

/** What the outbound guard remembers of a turn between reports. It is stored, so fields are only ever added. */
export type OutputState = {
  /** The end of the reply, kept back while it may be the start of a secret. */
  held: string;
  /** The end of the reply that has been sent, unredacted. */
  before?: string;
  /** The same two for each artifact that may be continued. */
  tails: [artifactId: string, held: string, before?: string][];
  /** The artifacts whose file is coming in chunks, and is kept back until it is whole. */
  files?: string[];
  /** Some of the reply has been sent. */
  spoke: boolean;
};

/** Whom the output is for. */
export type Audience = Pick<RedactOptions, "hidesAddress"> & {
  /** The caller's token is trusted, so the guard only flags. */
  trusted?: boolean;
  /** The task's earlier events, unsealed. They must be given when `needsEvents` says so. */
  events?: TaskEvent[];
};

type ArtifactNews = Extract<News, { type: "artifact" }>;

/** How many finished artifacts are remembered, in case a worker continues one without having said that it would. */
const REMEMBERED_ARTIFACTS = 8;

const isContinued = ({ append, last }: ArtifactNews): boolean => last === false || (append === true && !last);

const isFileChunk = ({ files = [] }: OutputState, news: ArtifactNews): boolean =>
  (news.append === true && files.includes(news.artifact.artifactId)) ||
  ((news.append === true || isContinued(news)) && news.artifact.parts.some(isFile));

/** Whether this report completes a file that came in chunks. */
export const needsEvents = (state: OutputState, news: News): boolean =>
  news.type === "artifact"
    ? isFileChunk(state, news) && !isContinued(news)
    : news.type === "finish" && Boolean(state.files?.length);

/** The fields as the caller gets them, with what the guard did and what they were before. */
export function withGuardMarks<T extends object>(
  original: T,
  guarded: T,
  { redacted, withheld }: Omit<GuardedParts, "parts">,
  trusted = false,
): T & GuardMarks<T> {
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
    readonly state: OutputState,
    readonly audience: Audience,
    readonly record: (event: Happening) => void,
  ) {}

  /** A text that is whole, such as a question. It is cut to `maxLength` once it has been redacted. */
  guard(
    text: string,
    { before = "", maxLength = Infinity } = {},
  ): { text: string } & GuardMarks<{ text: string }> {
    const { hidesAddress, trusted } = this.audience;
    const kinds = new Set<string>();
    const guarded = redact(text, kinds, { hidesAddress, before });
    const found = { redacted: [...kinds], withheld: [] };
    return withGuardMarks(
      { text: text.slice(0, maxLength) },
      { text: guarded.slice(0, maxLength) },
      found,
      trusted,
    );
  }

  /** More of the reply. Nothing is sent while the reply may yet turn out to be a question. */
  write(text: string): void {
    const { state } = this;
    state.held += text;
    const opening = state.spoke ? undefined : state.held.trimStart().slice(0, INPUT_REQUIRED.length);
    if (opening === undefined || !INPUT_REQUIRED.startsWith(opening)) this.#sendReply({ last: false });
  }

  /** If the reply is marked as a question, takes it out of the reply and gives it. */
  takeQuestion(): string | undefined {
    const { state } = this;
    const reply = state.held.trimStart();
    if (state.spoke || !reply.startsWith(INPUT_REQUIRED)) return undefined;
    state.held = "";
    return reply.slice(INPUT_REQUIRED.length);
  }

  attach(news: ArtifactNews): void {
    const { state } = this;
    const { artifact, append } = news;
    const { artifactId } = artifact;
    const chunked = !this.audience.trusted && isFileChunk(state, news);
    const [, held = "", before = ""] = (append && state.tails.find(([id]) => id === artifactId)) || [];
    const { parts, tail } = holdBack({ held, before }, artifact.parts, !chunked && isContinued(news));
    state.files = state.files?.filter((id) => id !== artifactId);
    state.tails = state.tails.filter(
      ([id, text], index) => id !== artifactId && (text || state.tails.length - index < REMEMBERED_ARTIFACTS),
    );
    if (!chunked) {
      state.tails.push([artifactId, tail.held, tail.before]);
      this.#sendArtifact({ ...news, artifact: { ...artifact, parts } }, { before });
    } else if (isContinued(news)) {
      state.files = [...(state.files ?? []), artifactId];
      this.record({ type: "chunk", artifact: { ...artifact, parts }, append });
    } else this.#sendFile(artifactId, { artifact: { ...artifact, parts }, append });
  }

  /** Sends what has been kept back. A file in chunks goes out only if the earlier events are at hand. */
  flush({ last }: { last: boolean }): void {
    const { state } = this;
    for (const [artifactId, text, before] of state.tails)
      if (text)
        this.#sendArtifact({ artifact: { artifactId, parts: [{ text }] }, append: true, last }, { before });
    state.tails = [];
    if (this.audience.events) for (const artifactId of state.files ?? []) this.#sendFile(artifactId);
    this.#sendReply({ last: true }, last || undefined);
    if (last) Object.assign(state, { before: "", files: [] });
  }

  #sendReply(chunk: { last: boolean }, last?: true): void {
    const { state } = this;
    const { held, before = "" } = state;
    const { ready, tail } = takeChunk({ held, before }, "", chunk);
    if (ready === "") return;
    this.record({ type: "text", ...this.guard(ready, { before }), last });
    Object.assign(state, tail, { spoke: true });
  }

  #sendFile(artifactId: string, final?: { artifact: Artifact; append?: boolean }): void {
    const { events = [] } = this.audience;
    const own = events.filter((event) => "artifact" in event && event.artifact.artifactId === artifactId);
    const sent = own.findLastIndex(({ type }) => type === "artifact");
    const waiting = [
      ...own.slice(sent + 1).filter((event) => event.type === "chunk"),
      ...(final ? [final] : []),
    ];
    const chunks = waiting.slice(
      Math.max(
        0,
        waiting.findLastIndex(({ append }) => !append),
      ),
    );
    const [first] = chunks;
    if (!first) return;
    // A first chunk that did not say that more would follow has gone out by itself.
    const earlier = first.append ? (storyOf(own.map(unguarded)).artifacts[0]?.parts ?? []) : [];
    const artifact = { ...first.artifact, parts: chunks.flatMap((chunk) => chunk.artifact.parts) };
    const fileBefore = earlier.filter(isFile).map(fileText).join("");
    this.#sendArtifact({ artifact, append: first.append, last: true }, { fileBefore });
  }

  #sendArtifact(
    { artifact, append, last }: Omit<ArtifactNews, "type">,
    context: { before?: string; fileBefore?: string },
  ): void {
    const { hidesAddress, trusted } = this.audience;
    const { parts, redacted, withheld } = guardParts(artifact.parts, { hidesAddress, ...context });
    const kinds = new Set(redacted);
    const guarded = { ...artifact, name: artifact.name && redact(artifact.name, kinds), parts };
    const found = { redacted: [...kinds], withheld };
    this.record({
      type: "artifact",
      ...withGuardMarks({ artifact }, { artifact: guarded }, found, trusted),
      append,
      last,
    });
  }
}

/** Puts the text that was held before a chunk of parts. If more is to come, it holds back the chunk's own end. */
function holdBack(
  { held, before }: StreamTail,
  chunk: Part[],
  continued: boolean,
): { parts: Part[]; tail: StreamTail } {
  const [first, ...others] = chunk;
  const joined = first && isProse(first) ? [{ ...first, text: held + first.text }, ...others] : undefined;
  const parts = joined ?? (held ? [{ text: held }, ...chunk] : chunk);
  const end = parts.at(-1);
  if (!end || !isProse(end)) return { parts, tail: NO_TAIL };
  const earlier = before + proseOf(parts.slice(0, -1)).join("");
  const { ready, tail } = takeChunk({ held: "", before: earlier }, end.text, { last: !continued });
  return { parts: parts.with(-1, { ...end, text: ready }), tail };
}
