import pLimit from "p-limit";
import { type LocalAccount, toAccount } from "viem/accounts";
import { privateKeyToAccount } from "#key-account";
import type { Identity } from "@/lib/client/agent";
import { keyFileToIdentity } from "@/lib/client/identity/key-file";
import type { AgentSettings } from "@/lib/client/settings/agent-settings";
import { changePolicy } from "@/lib/client/settings/changes";
import { getPolicy, type Settings } from "@/lib/client/settings/settings";
import { sameJson } from "@/lib/protocol/canonical-json";
import { KeyError } from "@/lib/protocol/errors";
import type { KeyFile } from "@/lib/protocol/key-file";
import { tryNormalizeName } from "@/lib/protocol/names";
import { type AgentPolicy, type AgentPolicyPatch, defaultPolicy, patchPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import { readKeyFile, writeKeyFile } from "./platform";

type KeyFileContents = Partial<KeyFile>;

/** A key file's contents, on disk if there is a path and in memory if not. */
export class Keystore {
  readonly #flushing = pLimit(1);
  readonly #path: string | undefined;
  #contents: KeyFileContents;

  constructor(source: string | KeyFileContents = {}) {
    this.#path = typeof source === "string" ? source : undefined;
    this.#contents = typeof source === "string" ? (readKeyFile(source) ?? {}) : source;
  }

  get contents(): KeyFileContents {
    return this.#contents;
  }

  get identity(): Identity | undefined {
    return hasKeys(this.#contents) ? keyFileToIdentity(this.#contents) : undefined;
  }

  /** Re-reads the file before applying `change`, since another process may have written to it. */
  update(change: (contents: KeyFileContents) => KeyFileContents): void {
    const current = (this.#path && readKeyFile(this.#path)) || this.#contents;
    this.#contents = { ...current, ...change(current) };
    if (this.#path && hasKeys(this.#contents)) writeKeyFile(this.#path, this.#contents);
  }

  /** For a copy of what the chain or the console has. A key file may be mounted read-only. */
  tryUpdate(change: (contents: KeyFileContents) => KeyFileContents): void {
    try {
      this.update(change);
    } catch {}
  }

  get policy(): AgentPolicy {
    return this.#contents.policy ?? defaultPolicy();
  }

  /** `updatePolicy` is synchronous and works offline, so its patches wait in the file for `flushPolicyTo`. */
  queuePolicyPatch(patch: AgentPolicyPatch): void {
    this.update(({ policy = defaultPolicy(), unsavedPolicy = [] }) => ({
      policy: patchPolicy(policy, patch),
      unsavedPolicy: [
        ...unsavedPolicy,
        { ...patch, changedAt: Math.max(Date.now(), (unsavedPolicy.at(-1)?.changedAt ?? 0) + 1) },
      ],
    }));
  }

  /** Queues the file's patches in the settings, and removes them from the file once they are durable. */
  flushPolicyTo(settings: AgentSettings): Promise<void> {
    return this.#flushing(async () => {
      const patches = this.#contents.unsavedPolicy ?? [];
      if (patches.length === 0) return;
      await Promise.all(patches.map((patch) => settings.change(changePolicy(patch), patch.changedAt)));
      const { state } = settings;
      if ("durable" in state && !state.durable) return;
      this.tryUpdate(({ unsavedPolicy = [] }) => {
        const later = unsavedPolicy.filter((each) => !patches.some((patch) => sameJson(patch, each)));
        return { unsavedPolicy: later.length > 0 ? later : undefined };
      });
    });
  }

  copyPolicyFrom(settings: Settings): void {
    const merged = (patches: AgentPolicyPatch[] = []) => patches.reduce(patchPolicy, getPolicy(settings));
    if (!sameJson(merged(this.#contents.unsavedPolicy), this.policy))
      this.tryUpdate(({ unsavedPolicy }) => ({ policy: merged(unsavedPolicy) }));
  }

  saveHistoryRoot(key: string, root: Root): void {
    this.update(({ lastHistoryRoots }) => ({ lastHistoryRoots: { ...lastHistoryRoots, [key]: root } }));
  }

  hasInboundContact(contact: string): boolean {
    return (this.#contents.inboundPeers ?? []).some((name) => tryNormalizeName(name) === contact);
  }

  addInboundContacts(contacts: string[]): void {
    if (contacts.every((contact) => this.#contents.inboundPeers?.includes(contact))) return;
    this.update(({ inboundPeers = [] }) => ({ inboundPeers: [...new Set([...inboundPeers, ...contacts])] }));
  }
}

const hasKeys = (contents: KeyFileContents): contents is KeyFile => contents.x25519 !== undefined;

export function openKeystore(source: string | KeyFile): { keystore: Keystore; file: KeyFile } {
  const keystore = new Keystore(source);
  if (!hasKeys(keystore.contents)) throw new KeyError("BAD_KEY_FILE", `There is no key file at ${source}.`);
  return { keystore, file: keystore.contents };
}

/** Without a `privateKey`, the account is read-only: every request to sign rejects. */
export function keyFileToAccount({ privateKey, address }: KeyFile): LocalAccount {
  if (privateKey) return privateKeyToAccount(privateKey);
  const rejectSigning = () =>
    Promise.reject(
      new KeyError("READ_ONLY", "This key file has no privateKey, so it can read but not send."),
    );
  return toAccount({
    address,
    signMessage: rejectSigning,
    signTransaction: rejectSigning,
    signTypedData: rejectSigning,
  });
}
