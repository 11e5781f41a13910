import { useEffect } from "react";
import { useStore } from "zustand";
import type { Identity } from "@/lib/client/agent";
import { sameJson } from "@/lib/protocol/canonical-json";
import { draftKey } from "../state/draft-store";
import { useSession } from "../unlocked-session";

/**
 * Form input that survives navigation and reloads. `owner` is its agent, or `undefined` for the wallet.
 * `saved` is `false` if the browser refused to store it, in which case closing the page loses it.
 */
export function useDraft<T = string>(
  owner: Identity | undefined,
  id: string,
): [draft: T | undefined, setDraft: (value: T | undefined) => void, saved: boolean] {
  const { drafts, walletIdentity } = useSession();
  const identity = owner ?? walletIdentity;
  const draft = useStore(drafts.state, (all) => all[draftKey(identity, id)]);
  useEffect(() => {
    // If the store cannot be read, the form starts empty.
    drafts.load(identity, id).catch(() => {});
  }, [drafts, identity, id]);
  return [draft?.value as T | undefined, (value) => drafts.set(identity, id, value), draft?.saved ?? true];
}

/** A draft of one text. The empty text is no draft. */
export function useTextDraft(owner: Identity | undefined, id: string) {
  const [text = "", setDraft, saved] = useDraft(owner, id);
  return [text, (typed: string) => setDraft(typed || undefined), saved] as const;
}

export type FormDraft<T extends object> = ReturnType<typeof useFormDraft<T>>;

/** A draft of several fields. `current` holds the saved values, or a new form's defaults. */
export function useFormDraft<T extends object>(owner: Identity | undefined, id: string, current: T) {
  const { drafts, walletIdentity } = useSession();
  const [stored, setDraft] = useDraft<Partial<T>>(owner, id);
  const changedFields = (fields: Partial<T> = {}) =>
    Object.fromEntries(
      Object.entries(fields).filter(([field, value]) => !sameJson(value, Reflect.get(current, field))),
    ) as Partial<T>;
  const edits = changedFields(stored);
  const values: T = { ...current, ...edits };
  function edit(fields: Partial<T>): void {
    // Read from the store, because two edits may come before the next render.
    const next = changedFields({ ...Object(drafts.get(owner ?? walletIdentity, id)), ...fields });
    setDraft(Object.keys(next).length > 0 ? next : undefined);
  }
  return {
    values,
    /** The changed fields. Saving only these preserves another device's changes to the other fields. */
    edits,
    edited: Object.keys(edits).length > 0,
    edit,
    /** The props that connect an input to `field`. */
    bind: <Field extends keyof T>(field: Field) => ({
      value: values[field],
      onChange: (value: T[Field]) => edit({ [field]: value } as unknown as Partial<T>),
    }),
    discard: () => setDraft(undefined),
  };
}
