import fc from "fast-check";
import { expect, test } from "vitest";
import { applySettingsChanges } from "../settings/changes";
import { defaultSettings, settingsSchema } from "../settings/settings";
import { getUnreadMessages, markRead } from "./unread";

const message = (block, { from = "bob.eth", ...links } = {}) => ({
  reader: "me.eth",
  text: "Hi",
  envelope: { from, ...links },
  pointer: { block, index: 0, root: `root ${block}` },
});
const withBob = (messages) => ({ agent: "me.eth", peer: "bob.eth", biome: false, messages });
const blocksOf = (messages) => messages.map(({ pointer }) => pointer.block);
const apply = (settings, change) => applySettingsChanges(settings, [{ change, at: 0 }]);
const seeing = (settings, conversation, seen, mayHaveGap = () => false) =>
  markRead(conversation, { seen, unread: getUnreadMessages(conversation, settings), mayHaveGap });

test("a reply marks only the message that it answers as read", () => {
  const messages = [message(1), message(2), message(3, { from: "me.eth", replyTo: "root 2" })];
  expect(blocksOf(getUnreadMessages(withBob(messages), defaultSettings()))).toEqual([1]);
});

test("a mark that version 0.1.0 stored counts for every thread, and stays", () => {
  const conversation = withBob([message(1, { thread: "a" }), message(2), message(3), message(4)]);
  const stored = settingsSchema.parse({ readMarks: { "bob.eth": { block: 2, index: 0 } } });
  expect(blocksOf(getUnreadMessages(conversation, stored))).toEqual([3, 4]);
  const next = apply(stored, seeing(stored, conversation, conversation.messages.slice(3)));
  expect(blocksOf(getUnreadMessages(conversation, next))).toEqual([3]);
  expect(next.readMarks).toEqual(stored.readMarks);
});

test("a message that is loaded late, among those that were read, is unread", () => {
  const all = [1, 2, 3, 4].map((block) => message(block));
  const early = withBob([all[1], all[3]]);
  const change = seeing(defaultSettings(), early, early.messages, () => true);
  expect(blocksOf(getUnreadMessages(withBob(all), apply(defaultSettings(), change)))).toEqual([1, 3]);
});

test("on two devices, in any order, exactly what was seen is read, and all that is read is one range", () => {
  const conversation = withBob(Array.from({ length: 12 }, (_, index) => message(index + 1)));
  const looks = fc.array(fc.tuple(fc.nat(1), fc.subarray(conversation.messages, { maxLength: 4 })));
  fc.assert(
    fc.property(looks, (steps) => {
      const devices = [defaultSettings(), defaultSettings()];
      const changes = steps.map(([device, seen]) => {
        const change = seeing(devices[device], conversation, seen);
        devices[device] = apply(devices[device], change);
        return change;
      });
      const merged = changes.toReversed().reduce(apply, defaultSettings());
      const unseen = conversation.messages.filter((each) => !steps.some(([, seen]) => seen.includes(each)));
      expect(getUnreadMessages(conversation, merged)).toEqual(unseen);
      if (unseen.length > 0)
        expect(
          apply(merged, seeing(merged, conversation, unseen.slice())).readRanges["bob.eth"],
        ).toHaveLength(1);
    }),
  );
});
