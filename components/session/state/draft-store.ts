import { createStore, type StoreApi } from "zustand";
import type { Identity } from "@/lib/client/agent";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { sameJson } from "@/lib/protocol/canonical-json";

const COLLECTION = "drafts";

/** `saved` is `false` if the browser refused to store the value. */
type DraftEntry = { value: unknown; saved: boolean };

/** Holds all unsaved form input, sealed in IndexedDB, so it survives navigation, reloads and Lock. */
export type DraftStore = {
  state: StoreApi<Record<string, DraftEntry | undefined>>;
  load(owner: Identity, id: string): Promise<void>;
  /** A `value` of `undefined` discards the draft. */
  set(owner: Identity, id: string, value: unknown): void;
  /** Returns the latest value, which may be newer than the one last rendered. */
  get(owner: Identity, id: string): unknown;
  /** Discards a draft that has been published, unless it has been edited since, here or in another tab. */
  discardIfSame(owner: Identity, id: string, value: unknown): Promise<void>;
  /** Drops this tab's copy of a draft that another tab has published. */
  forgetIfGone(owner: Identity, id: string, value: unknown): Promise<void>;
};

export const draftKey = ({ name }: Identity, id: string): string => `${name} ${id}`;

export function createDraftStore(storeOf: (identity: Identity) => SealedStore): DraftStore {
  const state = createStore<Record<string, DraftEntry | undefined>>(() => ({}));
  const get = (owner: Identity, id: string) => state.getState()[draftKey(owner, id)]?.value;
  function forgetIfSame(owner: Identity, id: string, value: unknown): void {
    if (sameJson(get(owner, id), value))
      state.setState({ [draftKey(owner, id)]: { value: undefined, saved: true } });
  }
  return {
    state,
    get,
    async discardIfSame(owner, id, value) {
      const store = storeOf(owner);
      if (sameJson(await store.get(COLLECTION, id), value)) await store.delete(COLLECTION, id);
      forgetIfSame(owner, id, value);
    },
    async forgetIfGone(owner, id, value) {
      const isStored = state.getState()[draftKey(owner, id)]?.saved;
      if (isStored && (await storeOf(owner).get(COLLECTION, id)) === undefined)
        forgetIfSame(owner, id, value);
    },
    async load(owner, id) {
      const key = draftKey(owner, id);
      const before = state.getState()[key];
      const store = storeOf(owner);
      const value = await store.get(COLLECTION, id);
      // An undecryptable row was sealed before the switch to a recovery file. Reseal it from memory.
      if (value === undefined && before?.value !== undefined && (await store.ids(COLLECTION)).includes(id)) {
        if (state.getState()[key] === before) await store.put(COLLECTION, id, before.value);
        return;
      }
      // Text typed during the load wins over the stored value.
      if (state.getState()[key] === before && before?.saved !== false)
        state.setState({ [key]: { value, saved: true } });
    },
    set(owner, id, value) {
      const [key, store, draft] = [draftKey(owner, id), storeOf(owner), { value, saved: true }];
      state.setState({ [key]: draft });
      const write = async () =>
        value === undefined ? store.delete(COLLECTION, id) : store.put(COLLECTION, id, value);
      void write()
        .catch(() => false)
        .then((saved) => {
          if (saved === false && state.getState()[key] === draft) state.setState({ [key]: { value, saved } });
        });
    },
  };
}
