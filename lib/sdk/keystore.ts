import type { KeyFile } from "@/lib/protocol/key-file";
import { KeyFilePolicy } from "./key-file-policy";
import { readKeyFile, writeKeyFile } from "./platform";

type KeyFileContents = Partial<KeyFile>;

/** A key file's contents, on disk if there is a path and in memory if not. */
export class Keystore {
  readonly policy = new KeyFilePolicy(this);
  readonly #path: string | undefined;
  #contents: KeyFileContents;

  constructor(source: string | KeyFileContents = {}) {
    this.#path = typeof source === "string" ? source : undefined;
    this.#contents = typeof source === "string" ? (readKeyFile(source) ?? {}) : source;
  }

  get contents(): KeyFileContents {
    return this.#contents;
  }

  /** Re-reads the file before applying `change`, since another process may have written to it. */
  update(change: (contents: KeyFileContents) => KeyFileContents): void {
    const current = (this.#path && readKeyFile(this.#path)) || this.#contents;
    this.#contents = { ...current, ...change(current) };
    if (this.#path && hasKeys(this.#contents)) writeKeyFile(this.#path, this.#contents);
  }
}

export const hasKeys = (contents: KeyFileContents): contents is KeyFile => contents.x25519 !== undefined;
