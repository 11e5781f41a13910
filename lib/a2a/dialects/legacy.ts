import { formatStillRunningNote } from "./wire-task";

type Part03 = { kind: string; text?: string };
type Artifact03 = { artifactId: string; parts: Part03[] };

/** The fields of an A2A 0.3 task that the legacy dialect changes. */
export type TaskV03 = {
  id: string;
  contextId: string;
  status: { state: string; message?: { parts: Part03[] } };
  artifacts?: Artifact03[];
  history?: unknown[];
};

/** The legacy client refuses a response of over 100,000 bytes. */
const MAX_ARTIFACT_BYTES = 90_000;

/** The legacy client polls only on `working`, and stops only on `completed`, `failed` and `canceled`. */
const STATES: Record<string, string> = {
  submitted: "working",
  "input-required": "completed",
  rejected: "failed",
};

/** 0.3 and the legacy dialect share `tasks/get`, so each part gets both `kind` and `type`. */
export function withPartTypes(task: TaskV03): TaskV03 {
  const artifacts = task.artifacts?.map((artifact) => ({
    ...artifact,
    parts: artifact.parts.map((part) => ({ ...part, type: part.kind })),
  }));
  return { ...task, artifacts };
}

const textArtifact = (artifactId: string, text: string): Artifact03 => ({
  artifactId,
  parts: [{ kind: "text", text }],
});

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** A task for the legacy client, which reads only the id, the state, and the text of artifacts. */
export function toLegacyTask({ history: _, status: { message, ...status }, ...task }: TaskV03): TaskV03 {
  const state = STATES[status.state] ?? status.state;
  // The legacy client chooses its own task id, which we store as the context id.
  const id = task.contextId;
  const statusText =
    message?.parts[0]?.text ?? (state === "completed" ? "" : `The task was ${status.state}.`);
  const current =
    task.artifacts?.filter(({ artifactId }, index) => index === 0 || !artifactId.startsWith("reply-")) ?? [];
  const artifacts =
    state === "working"
      ? [textArtifact("status", formatStillRunningNote(id))]
      : [...(statusText ? [textArtifact("status", statusText)] : []), ...current];
  const fitting = truncateToFit(artifacts, task.id);
  return withPartTypes({ ...task, id, status: { ...status, state }, artifacts: fitting });
}

function truncateToFit(artifacts: Artifact03[], taskId: string): Artifact03[] {
  // Allow for the `type` field that `withPartTypes` adds to each part.
  const typeFieldBytes = 16 * artifacts.flatMap(({ parts }) => parts).length;
  if (sizeOf(artifacts) + typeFieldBytes <= MAX_ARTIFACT_BYTES) return artifacts;
  let text = artifacts
    .flatMap(({ parts }) => parts.flatMap((part) => part.text ?? []))
    .join("\n")
    .slice(0, MAX_ARTIFACT_BYTES);
  while (sizeOf(text) > MAX_ARTIFACT_BYTES) text = text.slice(0, Math.floor(text.length * 0.9));
  const notice = `[This is only the start: the result is over this dialect's limit of 100,000 bytes. GetTask with the id ${taskId} gives all of it.]`;
  return [textArtifact("reply", `${text.replace(/\p{Cs}$/u, "")}\n\n${notice}`)];
}
