import { DEFAULT_BACKOFF, fixedDelay } from "@/lib/network/retry";
import { mapStore } from "../store/store.fixture";
import { toSendReceipt } from "./delivery-steps";
import { Outbox } from "./outbox";

/** Opens an outbox as a page does. `saved` stands in for the browser's storage, and outlives the outbox. */
export function openOutbox(saved = new Map(), { locksAreShared = true, ...options } = {}) {
  const store = mapStore(new Map([["outbox", saved]]), { locksAreShared });
  const opened = { saved, items: [] };
  opened.outbox = new Outbox({
    checkPolicy: async () => {},
    storeOf: () => store,
    retry: { backoff: fixedDelay(10) },
    onChange: (items) => Object.assign(opened, { items }),
    ...options,
  });
  return opened;
}

/** Sends one message through a new outbox, and returns its receipt. */
export async function deliver(agent, message, historyWriter?) {
  const { outbox } = openOutbox(new Map(), {
    historyWriter: () => historyWriter,
    retry: { backoff: DEFAULT_BACKOFF, mayRetry: (retries, { slot }) => !!slot && retries < 5 },
  });
  const { error, delivery } = await outbox.send(agent, { ...message, chained: Boolean(historyWriter) });
  if (error) throw error;
  return toSendReceipt(delivery);
}
