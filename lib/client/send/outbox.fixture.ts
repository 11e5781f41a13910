import { mapStore } from "../store/store.fixture";
import { retryDelay } from "../sync/patience";
import { receiptOf } from "./delivery";
import { Outbox } from "./outbox";

/** An outbox as a page opens it. `saved` stands for the browser's storage, and outlives it. */
export function openOutbox(saved = new Map(), { locksAreShared = true, ...options } = {}) {
  const store = mapStore(new Map([["outbox", saved]]), { locksAreShared });
  const opened = { saved, items: [] };
  opened.outbox = new Outbox({
    permit: async () => {},
    storeOf: () => store,
    retry: () => 10,
    onChange: (items) => Object.assign(opened, { items }),
    ...options,
  });
  return opened;
}

/** Sends one message through an outbox of its own, and gives its receipt. */
export async function deliver(agent, letter, chronicle?) {
  const { outbox } = openOutbox(new Map(), {
    chronicle: () => chronicle,
    retry: (failures, { slot }) => (slot && failures < 5 ? retryDelay(failures) : undefined),
  });
  const { error, delivery } = await outbox.send(agent, { ...letter, chained: Boolean(chronicle) });
  if (error) throw error;
  return receiptOf(delivery);
}
