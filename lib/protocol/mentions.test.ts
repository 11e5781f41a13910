import fc from "fast-check";
import { expect, test } from "vitest";
import { mentionsName } from "./mentions";

test.each([
  "@Scout.ETH, look",
  "ask scout.eth.",
  "**scout.eth**",
  "_scout.eth_",
  "请@scout.eth看一下",
  "请scout.eth看一下",
  "@scout.ethさん、お願いします",
  "scout.eth님 안녕하세요",
  "ช่วย@scout.ethหน่อย",
  "يا \u200e@scout.eth\u200f، انظر",
  "「scout.eth」",
  "¿scout.eth?",
  "＠ｓｃｏｕｔ．ｅｔｈ",
  "well...scout.eth—look",
  "@scout.eth.请看",
  "👋@scout.eth🙏",
  "scout.eth's turn",
  "scout.ethics, and then scout.eth",
])("%j mentions scout.eth", (text) => {
  expect(mentionsName(text, "scout.eth")).toBe(true);
});

test.each([
  "boy.scout.eth",
  "子.scout.eth",
  "boyscout.eth",
  "my-scout.eth",
  "2scout.eth",
  "éscout.eth",
  "scout.ethics",
  "scout.eth2",
  "scout.eth.example.com",
  "scout.eth-two.eth",
])("%j names something else", (text) => {
  expect(mentionsName(text, "scout.eth")).toBe(false);
});

test("a name in another script is found too, but not inside a longer one", () => {
  expect(mentionsName("请@助手.eth看一下", "助手.eth")).toBe(true);
  expect(mentionsName("小助手.eth", "助手.eth")).toBe(false);
  expect(mentionsName("Эй, Бот.eth!", "бот.eth")).toBe(true);
  expect(mentionsName("робот.eth", "бот.eth")).toBe(false);
  expect(mentionsName("@❤️.eth", "❤.eth")).toBe(true);
});

test("any punctuation may stand on either side of a mention", () => {
  const marks = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).filter((each) =>
    /\p{P}/u.test(each),
  );
  const mark = fc.constantFrom(...marks);
  fc.assert(
    fc.property(mark, mark, (before, after) => mentionsName(`${before}scout.eth${after} hi`, "scout.eth")),
  );
});
