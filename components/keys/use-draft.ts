import { useEffect } from "react";
import { useStore } from "zustand";
import type { Identity } from "@/lib/client/agent";
import { sameJson } from "@/lib/client/biomes/change";
import { useDesk } from "./desk";
import { draftKey } from "./drafts";

/**
 * Input that outlasts its screen and a reload. `owner` is the agent that it belongs to, or `undefined` for the
 * wallet. `saved` is `false` if the browser has refused to store it, so that it ends with the page.
 */
export function useDraft<T = string>(
  owner: Identity | undefined,
  id: string,
): [draft: T | undefined, setDraft: (value: T | undefined) => void, saved: boolean] {
  const { drafts, walletIdentity } = useDesk();
  const identity = owner ?? walletIdentity;
  const draft = useStore(drafts.state, (all) => all[draftKey(identity, id)]);
  useEffect(() => {
    // A store that cannot be read has no draft to give.
    drafts.load(identity, id).catch(() => {});
  }, [drafts, identity, id]);
  return [draft?.value as T | undefined, (value) => drafts.set(identity, id, value), draft?.saved ?? true];
}

export type FormDraft<T> = {
  /** What the form shows: the user's edits over the current values. */
  values: T;
  /** Only the fields that the user has changed. Saving these leaves another device's changes to the rest. */
  edits: Partial<T>;
  edited: boolean;
  edit(fields: Partial<T>): void;
  discard(): void;
};

/** A draft of several fields. `current` is what is saved now, or a new form's blank values. */
export function useFormDraft<T extends object>(
  owner: Identity | undefined,
  id: string,
  current: T,
): FormDraft<T> {
  const { drafts, walletIdentity } = useDesk();
  const [stored, setDraft] = useDraft<Partial<T>>(owner, id);
  const differing = (fields: Partial<T> = {}) =>
    Object.fromEntries(
      Object.entries(fields).filter(([field, value]) => !sameJson(value, Reflect.get(current, field))),
    ) as Partial<T>;
  const edits = differing(stored);
  return {
    values: { ...current, ...edits },
    edits,
    edited: Object.keys(edits).length > 0,
    edit(fields) {
      // Read anew, since two edits may come before the next render.
      const latest = drafts.state.getState()[draftKey(owner ?? walletIdentity, id)]?.value;
      const next = differing({ ...Object(latest), ...fields });
      setDraft(Object.keys(next).length > 0 ? next : undefined);
    },
    discard: () => setDraft(undefined),
  };
}
