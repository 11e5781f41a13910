import { setImmediate } from "node:timers/promises";
import { expect } from "vitest";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { addIdentityToKeyring } from "../identity/keyring";
import { isStopped } from "../steps";
import { KeyedQueue } from "../store/keyed-queue";
import { mapStore } from "../store/store.fixture";
import { RecordQueue } from "./record-queue";

/** Simulates a browser of `agent`'s owner. Wallet prompts wait in `prompts` until the test answers them. */
export function openDevice(agent, { holdsPrompts = true } = {}) {
  const { network, owner, seed, identity } = agent;
  const rows = new Map();
  const device = {
    prompts: [],
    promptCount: 0,
    published: [],
    keyring: { wallet: owner.address, seed, formerSeeds: [], proven: true, identities: [identity] },
  };

  function send(call) {
    device.promptCount++;
    if (!holdsPrompts) return owner.send(call);
    return new Promise((resolve, reject) => {
      device.prompts.push({ confirm: () => owner.send(call).then(resolve, reject), reject });
    });
  }

  const account = {
    link: { network },
    wallet: { ...owner, prompts: true, send },
    identities: () => device.keyring.identities,
    signerOf: ({ privateKey }) => createKeySigner(network, privateKey),
    keyring: () => device.keyring,
    saveIdentities(identities) {
      device.keyring = identities.reduce(addIdentityToKeyring, device.keyring);
    },
  };

  let locks = new KeyedQueue();
  function openTab() {
    const shared = locks;
    const store = mapStore(rows, { withLock: (name, work) => shared.run(name, work) });
    const onPublished = async (job, warnings) => void device.published.push({ ...job, warnings });
    return new RecordQueue({ network, store: () => store, account, onPublished });
  }

  return Object.assign(device, {
    account,
    openTab,
    queue: openTab(),
    /** Simulates a reload, which releases the page's locks. An open wallet prompt stays open. */
    async reload() {
      device.queue.stop();
      locks = new KeyedQueue();
      device.queue = openTab();
      await device.queue.refresh();
      await setImmediate();
    },
    /** Resolves once every job has ended, has stopped, waits for its turn, or waits for the wallet. */
    async idle() {
      const busy = () =>
        device.queue.jobs.filter(({ progress, waitsFor }) => !waitsFor && !isStopped(progress));
      await expect
        .poll(() => busy().length <= device.prompts.length, { interval: 5, timeout: 30_000 })
        .toBe(true);
    },
    async add(write) {
      const added = await device.queue.add(write);
      await device.idle();
      return added;
    },
    async confirm(index = 0) {
      await device.prompts.splice(index, 1)[0].confirm();
      await device.idle();
    },
    async confirmAll() {
      while (device.prompts.length > 0) await device.confirm();
    },
    async decline() {
      device.prompts.shift().reject(Object.assign(new Error("No."), { code: 4001 }));
      await device.idle();
    },
    async retry() {
      void device.queue.retry(device.queue.jobs.find(({ progress }) => isStopped(progress)).id);
      // The store is in memory, so the job is running again before any timer fires.
      await setImmediate();
      await device.idle();
    },
  });
}

/** The writes that a biome's owner can ask for. */
export function writesOf({ name: agent }, { name }) {
  return {
    change: (change, from?) => ({ kind: "change-biome", name, agent, change, from }),
    animus: (text, basedOn?) => ({ kind: "text", what: "Animus", name, agent, text, basedOn }),
    anima: (text, basedOn?) => ({ kind: "text", what: "Anima", name: agent, agent, text, basedOn }),
    rotate: ({ keyring }) => ({
      kind: "keys",
      purpose: "rotate",
      agents: [agent],
      retire: [keyring.identities[0].keys.publicKey],
    }),
  };
}
