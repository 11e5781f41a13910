import type { KeyFile } from "@/lib/protocol/key-file";
import { KeyFilePolicy } from "./key-file-policy";
import { readKeyFile, writeKeyFile } from "./platform";

type Contents = Partial<KeyFile>;

/** A key file's contents, on disk if there is a path and in memory if not. */
export class Keystore {
  readonly policy = new KeyFilePolicy(this);
  readonly #path: string | undefined;
  #contents: Contents;

  constructor(source: string | Contents = {}) {
    this.#path = typeof source === "string" ? source : undefined;
    this.#contents = typeof source === "string" ? (readKeyFile(source) ?? {}) : source;
  }

  get contents(): Contents {
    return this.#contents;
  }

  /** Re-reads the file before applying `change`, since another process may have written to it. */
  update(change: (contents: Contents) => Contents): void {
    const current = (this.#path && readKeyFile(this.#path)) || this.#contents;
    this.#contents = { ...current, ...change(current) };
    if (this.#path && hasKeys(this.#contents)) writeKeyFile(this.#path, this.#contents);
  }
}

export const hasKeys = (contents: Contents): contents is KeyFile => contents.x25519 !== undefined;
