import { createStore } from "zustand";
import type { Identity } from "@/lib/client/agent";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { sameJson } from "@/lib/protocol/canonical-json";

const COLLECTION = "drafts";

/** `saved` is `false` if the browser refused to store the value. */
type DraftEntry = { value: unknown; saved: boolean };

export type DraftStore = ReturnType<typeof createDraftStore>;

export const draftKey = ({ name }: Identity, id: string): string => `${name} ${id}`;

/** Holds all unsaved form input, sealed in IndexedDB, so it survives navigation, reloads and Lock. */
export function createDraftStore(storeOf: (identity: Identity) => SealedStore) {
  const state = createStore<Record<string, DraftEntry | undefined>>(() => ({}));
  const get = (owner: Identity, id: string) => state.getState()[draftKey(owner, id)]?.value;
  function forgetIfSame(owner: Identity, id: string, value: unknown): void {
    if (sameJson(get(owner, id), value))
      state.setState({ [draftKey(owner, id)]: { value: undefined, saved: true } });
  }

  async function load(owner: Identity, id: string): Promise<void> {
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
  }

  return {
    state,
    /** Returns the latest value, which may be newer than the one last rendered. */
    get,
    load,
    async loadAll(owner: Identity): Promise<void> {
      await Promise.all((await storeOf(owner).ids(COLLECTION)).map((id) => load(owner, id)));
    },
    /** Discards a draft that has been published, unless it has been edited since, here or in another tab. */
    async discardIfSame(owner: Identity, id: string, value: unknown): Promise<void> {
      const store = storeOf(owner);
      if (sameJson(await store.get(COLLECTION, id), value)) await store.delete(COLLECTION, id);
      forgetIfSame(owner, id, value);
    },
    /** Drops this tab's copy of a draft that another tab has published. */
    async forgetIfGone(owner: Identity, id: string, value: unknown): Promise<void> {
      const isStored = state.getState()[draftKey(owner, id)]?.saved;
      if (isStored && (await storeOf(owner).get(COLLECTION, id)) === undefined)
        forgetIfSame(owner, id, value);
    },
    /** A `value` of `undefined` discards the draft. */
    set(owner: Identity, id: string, value: unknown): void {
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
