import { continuesFile } from "@/lib/a2a/guards/parts";
import type { Part } from "@/lib/a2a/task/message";
import type { FileSource } from "@/lib/client/files/file-source";
import { inlineFileOf } from "@/lib/client/files/task-files";
import { assertFileLimits, describeFile } from "@/lib/protocol/file";
import type { BackendOutput, TurnTrace } from "./backend";

/** Adds a turn's files to its reply one at a time, and keeps them within the limits. */
export class TurnAttachments {
  readonly #attached: FileSource[] = [];
  /** The files in each artifact, as lists of their chunks. */
  readonly #inArtifacts = new Map<string, Part[][]>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly deliver: (file: FileSource) => Promise<void>,
    readonly trace: TurnTrace,
  ) {}

  readonly attach = async (file: FileSource): Promise<void> => {
    assertFileLimits([...this.#attached, file]);
    this.#attached.push(file);
    const delivering = this.#last.then(async () => {
      const span = this.trace.startSpan({ kind: "tool", name: "Attach a file", input: describeFile(file) });
      await this.deliver(file);
      span.end("completed");
    });
    this.#last = delivering.catch(() => {});
    await delivering;
  };

  /** Keeps an artifact's bytes until `finish`, and returns the rest of it. */
  takeFrom(output: BackendOutput): BackendOutput {
    if (output.type !== "artifact") return output;
    const { artifactId, name, parts } = output.artifact;
    const files = (output.append && this.#inArtifacts.get(artifactId)) || [];
    for (const part of parts.filter(({ raw }) => raw !== undefined)) {
      const chunks = files.at(-1);
      if (chunks?.[0] && continuesFile(chunks[0], part)) chunks.push(part);
      else files.push([{ ...part, filename: part.filename || name || artifactId }]);
    }
    this.#inArtifacts.set(artifactId, files);
    return {
      ...output,
      artifact: { ...output.artifact, parts: parts.filter(({ raw }) => raw === undefined) },
    };
  }

  async finish(): Promise<void> {
    for (const chunks of [...this.#inArtifacts.values()].flat()) {
      const raw = Buffer.concat(chunks.map((chunk) => Buffer.from(chunk.raw ?? "", "base64"))).toString(
        "base64",
      );
      const file = inlineFileOf({ ...chunks[0], raw });
      if (file) await this.attach(file);
    }
  }

  async idle(): Promise<void> {
    await this.#last;
  }
}
