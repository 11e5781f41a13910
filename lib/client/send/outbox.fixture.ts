import { Outbox } from "./outbox";

/** An outbox as a page opens it. `saved` stands for the browser's storage, and outlives it. */
export function openOutbox(saved = new Map(), options = {}) {
  const store = {
    ids: async () => [...saved.keys()],
    get: async (_identity, _shelf, id) => (saved.has(id) ? JSON.parse(saved.get(id)) : undefined),
    put: async (_identity, _shelf, id, value) => void saved.set(id, JSON.stringify(value)),
    delete: async (_name, _shelf, id) => void saved.delete(id),
  };
  const opened = { saved, items: [] };
  opened.outbox = new Outbox({
    permit: async () => {},
    exclusively: (_name, work) => work(),
    store,
    retryMs: 10,
    onChange: (items) => Object.assign(opened, { items }),
    onDelivered() {},
    ...options,
  });
  return opened;
}
