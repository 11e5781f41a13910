import { homedir } from "node:os";
import { resolve } from "node:path";
import { formatError } from "@/lib/network/errors";
import type { KeyPath, YamlSource } from "./yaml-source";

/** A place in a fleet file, for reporting a mistake there. */
export class FileEntry {
  constructor(
    readonly source: YamlSource,
    readonly folder: string,
    readonly path: KeyPath = [],
  ) {}

  child(key: PropertyKey): FileEntry {
    return new FileEntry(this.source, this.folder, [...this.path, key]);
  }

  fail(problem: string): never {
    return this.source.fail(this.path, `${this.path.join(".")}: ${problem}`);
  }

  /** Runs a parser, and reports its error at this entry's line. */
  parse<T>(parser: () => T): T {
    try {
      return parser();
    } catch (error) {
      return this.fail(formatError(error));
    }
  }

  /** Paths are relative to the file. */
  resolve(path: string): string {
    return resolve(this.folder, path.trim().replace(/^~(?=\/|$)/, homedir));
  }
}
