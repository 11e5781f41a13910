import { useEffect, useState } from "react";
import type { Identity } from "@/lib/client/agent";
import { useDesk } from "./desk";

const SHELF = "drafts";

/** Unsent text that survives a reload, sealed to the agent's key. Key the component by `id`. */
export function useDraft<T = string>(
  identity: Identity,
  id: string,
): [T | undefined, (text: T | undefined) => void] {
  const { store } = useDesk();
  const [draft, setDraft] = useState<{ text: T | undefined }>();

  useEffect(() => {
    // What has been typed meanwhile wins over what was saved.
    store.get<T>(identity, SHELF, id).then(
      (text) => setDraft((typed) => typed ?? { text }),
      () => {},
    );
  }, [store, identity, id]);

  function change(text: T | undefined): void {
    setDraft({ text });
    const saved =
      text === undefined ? store.delete(identity.name, SHELF, id) : store.put(identity, SHELF, id, text);
    // The text is still on the screen if the browser refuses to store it.
    saved.catch(() => {});
  }

  return [draft?.text, change];
}
