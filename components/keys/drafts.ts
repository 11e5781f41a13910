import { createStore, type StoreApi } from "zustand";
import type { Identity } from "@/lib/client/agent";
import type { SealedStore } from "@/lib/client/store/sealed-store";

const COLLECTION = "drafts";

/** `saved` is `false` if the browser has refused to store it. */
type Draft = { value: unknown; saved: boolean };

/** All unsaved input. It is sealed in the store, so it outlasts its screen, a reload and Lock. */
export type Drafts = {
  state: StoreApi<Record<string, Draft | undefined>>;
  load(owner: Identity, id: string): Promise<void>;
  /** With `undefined`, the draft is discarded. */
  set(owner: Identity, id: string, value: unknown): void;
};

export const draftKey = ({ name }: Identity, id: string): string => `${name} ${id}`;

export function createDrafts(storeOf: (identity: Identity) => SealedStore): Drafts {
  const state = createStore<Record<string, Draft | undefined>>(() => ({}));
  return {
    state,
    async load(owner, id) {
      const key = draftKey(owner, id);
      const before = state.getState()[key];
      const value = await storeOf(owner).get(COLLECTION, id);
      // What has been typed meanwhile wins over what was saved.
      if (state.getState()[key] === before && before?.saved !== false)
        state.setState({ [key]: { value, saved: true } });
    },
    set(owner, id, value) {
      const [key, store, draft] = [draftKey(owner, id), storeOf(owner), { value, saved: true }];
      state.setState({ [key]: draft });
      const writing = async () =>
        value === undefined ? store.delete(COLLECTION, id) : store.put(COLLECTION, id, value);
      void writing()
        .catch(() => false)
        .then((saved) => {
          if (saved === false && state.getState()[key] === draft) state.setState({ [key]: { value, saved } });
        });
    },
  };
}
