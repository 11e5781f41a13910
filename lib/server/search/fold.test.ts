import fc from "fast-check";
import { expect, test } from "vitest";
import { foldText, splitSearchQuery } from "./fold";
import { toSearchGrams } from "./grams";

test.each([
  ["Überprüfung", "UBERPRUFUNG"],
  ["U\u0308berpru\u0308fung", "überprüfung"],
  ["Straße", "STRASSE"],
  ["İSTANBUL ışık", "istanbul ISIK"],
  ["ΟΔΟΣ Αθήνας", "οδός αθηνασ"],
  ["Ёлка", "елка"],
  ["Łódź, Søren, Đà Nẵng", "lodz, soren, da nang"],
  ["كِتَـاب أحمد", "كتاب احمد"],
  ["שָׁלוֹם", "שלום"],
  ["ＡＢＣ ｶﾞｲﾄﾞ ﬁle", "abc ガイド file"],
  ["don’t\u00a0 pass\u00adword\0", "don't password"],
])("%s is found by %s", (text, typed) => {
  expect(foldText(text)).toBe(foldText(typed));
});

test.each([
  ["パン", "ハン"],
  ["काम", "कम"],
  ["각", "가"],
])("%s is another word than %s", (text, typed) => {
  expect(foldText(text)).not.toContain(foldText(typed));
});

test("a search is its words and its quoted phrases", () => {
  expect(splitSearchQuery('  Late “Invoice  42” late "open')).toEqual(["late", "invoice 42", '"open']);
});

test("a text has every gram of any part of it", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.nat(10), fc.nat(10), (text, start, length) => {
      const whole = foldText(text);
      expect(toSearchGrams(whole)).toEqual(
        expect.arrayContaining(toSearchGrams(whole.slice(start, start + length))),
      );
    }),
  );
});
