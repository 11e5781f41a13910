import fc from "fast-check";
import { expect, test } from "vitest";
import { ReasoningFilter } from "./reasoning";

function answerOf(chunks: string[]): string {
  let answer = "";
  const filter = new ReasoningFilter((text) => {
    answer += text;
  });
  for (const chunk of chunks) filter.write(chunk);
  filter.end();
  return answer;
}

const WITH_REASONING = [
  ["\n<think>40</think>\n\n11", "11"],
  ["<THINKING>40</THINKING> 11", "11"],
  ["<reasoning>40</reasoning>11", "11"],
  ["[THINK]40[/THINK]11", "11"],
  ["◁think▷40◁/think▷11", "11"],
  ["<|channel|>analysis<|message|>40<|end|><|start|>assistant<|channel|>final<|message|>11", "11"],
  ["It is 40.</think>11", "11"],
  ["Try ```js\n40\n``` first.\n</think>\n\n    indented", "    indented"],
  ["<think>I end with `</think>`, so 40</think>11", "11"],
  ["<think>40</think><think>41</think>11", "11"],
  ["First.\n<think>40</think>Second.", "First.\nSecond."],
  ["<think>40</think>Close it with </think>", "Close it with </think>"],
];
const WITHOUT = [
  "  a < b, [x] and `y`",
  "Models wrap reasoning in <think>...</think> tags.",
  "Split on `</think>` or on the </think> tag.",
  "<result>\n            <reasoning>a</reasoning>\n</result>",
  "Split on the marker </think> Then trim.",
  "Use this prompt.\n<thinking>\nWork step by step.\n</thinking>\n<answer>x</answer>",
  '<thought id="1">a</thought>',
  "```xml\n<think>\nexample\n</think>\n```",
].map((text) => [text, text]);

test.each([...WITH_REASONING, ...WITHOUT])("%j gives its answer, however it is split", (text, answer) => {
  expect(answerOf([...text])).toBe(answer);
  fc.assert(
    fc.property(fc.array(fc.nat(text.length)), (cuts) => {
      const ends = [...cuts.sort((a, b) => a - b), text.length];
      return answerOf(ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end))) === answer;
    }),
  );
});

test("chunk boundaries never change the answer", () => {
  const piece = fc.constantFrom("<think>", "</think>", "```", "`", "a", " b", ".", "\n", "<", "x".repeat(40));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      const text = pieces.join("");
      expect(answerOf([...text]).trim()).toBe(answerOf([text]).trim());
    }),
  );
});
