import fc from "fast-check";
import { expect, test } from "vitest";
import { redact, redactPart, safeLength } from "./outbound";

const RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2";

const SECRETS = [
  [`sk-${RANDOM}`, "[redacted]"],
  [`sk-proj-${RANDOM}`, "[redacted]"],
  [`sk-ant-api03-${RANDOM}`, "[redacted]"],
  [`ghp_${RANDOM}`, "[redacted]"],
  [`xoxb-${RANDOM}`, "[redacted]"],
  [`eyJ${RANDOM}.${RANDOM}.${RANDOM}`, "[redacted]"],
  ["ops+alerts@mail.example.org", "[redacted]"],
  [`Authorization: Bearer ${RANDOM}`, "Authorization: Bearer [redacted]"],
  ["password=swordfish", "password=[redacted]"],
  ["Password: swordfish", "Password: [redacted]"],
  ["DB_PASSWORD = 'two words'", "DB_PASSWORD = '[redacted]'"],
  [`{"api_key": "${RANDOM}"}`, '{"api_key": "[redacted]"}'],
  [`private key: 0x${"ab".repeat(32)}`, "private key: [redacted]"],
  ["/login?token=abc&next=home", "/login?token=[redacted]&next=home"],
];

const HARMLESS = [
  `0x${"ab".repeat(32)}`,
  `0x${"cd".repeat(20)}`,
  `token: 0x${"cd".repeat(20)}`,
  "scout.alice.eth",
  "sk-telecom-research-lab.eth",
  "scout@alice.eth",
  "git@example.org:a/b.git",
  "logo@2x.png",
  "The secret: be kind.",
  "a task-based-approach-to-planning",
  "The bearer of good news",
  "こんにちは 👋",
];

test.each(SECRETS)("redacts %s", (secret, shown) => {
  expect(redact(`Use ${secret} now`)).toBe(`Use ${shown} now`);
});

test.each(HARMLESS)("leaves %s alone", (text) => {
  expect(redact(`Use ${text} now`)).toBe(`Use ${text} now`);
});

test("redacts in data, in metadata and in a file that is text", () => {
  const base64 = (text) => Buffer.from(text).toString("base64");
  const kinds = new Set();
  expect(redactPart({ data: { db: [{ password: "swordfish" }], size: 3 } }, kinds)).toEqual({
    data: { db: [{ password: "[redacted]" }], size: 3 },
  });
  expect(redactPart({ raw: base64(`KEY=sk-${RANDOM}`), metadata: { by: "a@example.org" } }, kinds)).toEqual({
    raw: base64("KEY=[redacted]"),
    metadata: { by: "[redacted]" },
  });
  expect([...kinds].sort()).toEqual(["API key", "assigned secret", "email"]);
  expect(redactPart({ raw: "/9j/4AAQ" }, kinds)).toEqual({ raw: "/9j/4AAQ" });
});

test("a text that is streamed is redacted as the whole would be, wherever its chunks end", () => {
  const scraps = [
    " ",
    " ",
    "\n",
    "\t",
    "=",
    ":",
    '"',
    "'",
    "api",
    "key",
    "token",
    "password",
    "bearer",
    "é",
    ".",
  ];
  const piece = fc.constantFrom(...SECRETS.map(([secret]) => secret), ...HARMLESS, ...scraps, ...scraps);
  const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12, size: "max" }), sizes, (pieces, chunkSizes) => {
      const whole = pieces.join("");
      const sent = [];
      let held = "";
      for (let at = 0, turn = 0; at < whole.length; turn++) {
        const size = chunkSizes[turn % chunkSizes.length];
        held += whole.slice(at, at + size);
        at += size;
        const length = safeLength(held);
        sent.push(redact(held.slice(0, length)));
        held = held.slice(length);
      }
      expect(sent.join("") + redact(held)).toBe(redact(whole));
      expect(sent.filter((chunk) => !chunk.isWellFormed())).toEqual([]);
    }),
    { numRuns: 3000 },
  );
});
