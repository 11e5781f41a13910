import { useState } from "react";
import { createStore, type StoreApi, useStore } from "zustand";
import { useSession } from "@/components/session/unlocked-session";
import type { Agent } from "@/lib/client/agent";
import type { FileSource } from "@/lib/client/files/file-source";
import { openSealedFile, sealFiles } from "@/lib/client/files/sealed-files";
import { attachFiles, type OutgoingMessage } from "@/lib/client/outbox/outgoing-message";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import { assertFileLimits } from "@/lib/protocol/file";
import { assertTextSize } from "@/lib/protocol/limits";
import { parseContent } from "@/lib/protocol/request";

/** `work` is set while the files are being encrypted or uploaded. */
type Draft = { files: FileSource[]; work?: { label: string; bytes: number; cancel(): void } };
type WorkOptions = { signal: AbortSignal; onProgress(bytes: number): void };

const EMPTY: Draft = { files: [] };

// A browser cannot store a file's handle, so attachments last until the tab is closed or locked.
const stores = new WeakMap<object, StoreApi<Record<string, Draft>>>();
/** The files behind a message in the outbox, by their keys, so that a cancelled one gets them back. */
const originals = new WeakMap<object, Map<string, FileSource>>();

export type Attachments = ReturnType<typeof useAttachments>;

/** The files of the draft that `key` names. `onChange` is called when the user adds or removes one. */
export function useAttachments(key: string, onChange?: () => void) {
  const { drafts, storeOf, network } = useSession();
  const store = getOrCreate(stores, drafts, () => createStore<Record<string, Draft>>(() => ({})));
  const sent = getOrCreate(originals, drafts, () => new Map<string, FileSource>());
  const { files, work } = useStore(store, (all) => all[key] ?? EMPTY);
  const [error, setError] = useState<unknown>();
  const current = () => store.getState()[key] ?? EMPTY;
  const update = (changes: Partial<Draft>) => store.setState({ [key]: { ...current(), ...changes } });

  function change(next: FileSource[]): void {
    try {
      if (current().work) throw new Error("Wait until these files are on their way.");
      assertFileLimits(next);
      update({ files: next });
      setError(undefined);
      onChange?.();
    } catch (cause) {
      setError(cause);
    }
  }

  /** Runs `send` with progress and a way to cancel it. The files stay attached unless it succeeds. */
  async function submit(label: string, send: (options: WorkOptions) => Promise<void>): Promise<void> {
    if (current().work) return;
    const stop = new AbortController();
    const onProgress = (bytes: number) => update({ work: { label, bytes, cancel: () => stop.abort() } });
    setError(undefined);
    if (files.length > 0) onProgress(0);
    try {
      await send({ signal: stop.signal, onProgress });
      update({ files: [] });
    } catch (cause) {
      if (!stop.signal.aborted) throw cause;
    } finally {
      update({ work: undefined });
    }
  }

  return {
    files,
    work,
    error,
    setError,
    submit,
    add: (added: FileSource[]) => change([...current().files, ...added]),
    remove: (index: number) => change(files.toSpliced(index, 1)),
    /** Encrypts the files into `message`, and hands it to `send`. With no files, that happens at once. */
    async sealInto(agent: Agent, message: OutgoingMessage, send: (message: OutgoingMessage) => void) {
      if (files.length === 0) return send(message);
      await submit("Encrypting", async (options) => {
        const sealed = await sealFiles(storeOf(agent.identity).chunks, files, options);
        const withFiles = attachFiles(message, sealed);
        assertTextSize(withFiles.text);
        for (const [index, { key }] of sealed.files.entries()) if (files[index]) sent.set(key, files[index]);
        send(withFiles);
      });
    },
    /** Takes back the files of a message that was not sent. */
    restore({ text, chunks = [] }: OutgoingMessage): void {
      const sealed = parseContent(text).files;
      const isUploaded = (root?: string) => !chunks.some((each) => each === root);
      const found = sealed.flatMap(
        (file) =>
          sent.get(file.key) ?? (isUploaded(file.chunks[0]) ? openSealedFile(network.blobs, file) : []),
      );
      change([...current().files, ...found]);
      if (found.length < sealed.length)
        setError(new Error("The message's files were picked before a reload. Attach them again."));
    },
  };
}
