import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { ownKey, type Sealed, seal, unseal } from "@/lib/protocol/box";
import { allKeys, type Identity } from "./agent";

/** What an agent keeps on this device that the chain cannot give back, sealed to its own key. */
export type PrivateStore = {
  ids(name: string, shelf: string): Promise<string[]>;
  get<T>(identity: Identity, shelf: string, id: string): Promise<T | undefined>;
  put(identity: Identity, shelf: string, id: string, value: unknown): Promise<void>;
  delete(name: string, shelf: string, id: string): Promise<void>;
};

interface Schema extends DBSchema {
  sealed: { key: [name: string, shelf: string, id: string]; value: Sealed };
}

export function sealValue({ keys }: Identity, value: unknown): Sealed {
  return seal(JSON.stringify(value), ownKey(keys));
}

/** Gives `undefined` for what was sealed by another holder of the name. */
export function unsealValue<T>(identity: Identity, sealed: Sealed): T | undefined {
  const text = unseal(sealed, allKeys(identity).map(ownKey));
  return text === undefined ? undefined : JSON.parse(text);
}

export function indexedDbPrivateStore(networkId: string): PrivateStore {
  let opened: Promise<IDBPDatabase<Schema>> | undefined;
  const db = () => {
    opened ??= openDB<Schema>(`hermes-private-${networkId}`, 1, {
      upgrade: (fresh) => void fresh.createObjectStore("sealed"),
    });
    return opened;
  };
  return {
    async ids(name, shelf) {
      const keys = await (await db()).getAllKeys(
        "sealed",
        IDBKeyRange.bound([name, shelf], [name, shelf, []]),
      );
      return keys.map(([, , id]) => id);
    },
    async get<T>(identity: Identity, shelf: string, id: string) {
      const row = await (await db()).get("sealed", [identity.name, shelf, id]);
      return row && unsealValue<T>(identity, row);
    },
    async put(identity, shelf, id, value) {
      const sealed = sealValue(identity, value);
      await (await db()).put("sealed", sealed, [identity.name, shelf, id]);
    },
    delete: async (name, shelf, id) => (await db()).delete("sealed", [name, shelf, id]),
  };
}
