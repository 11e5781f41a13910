import fc from "fast-check";
import { expect, test } from "vitest";
import { plantCredentials, seededRandom } from "./credentials.fixture";
import { guardParts, redact } from "./outbound";
import { bufferChunk, EMPTY_STREAM_TAIL } from "./stream";

const KEY = "sk-a1B2c3D4e5F6g7H8i9J0k1L2";
const hidesAddress = () => true;
const guarded = (text, before?) => redact(text, new Set(), { hidesAddress, before });

function streamed(chunks) {
  let tail = EMPTY_STREAM_TAIL;
  return [...chunks, ""].map((chunk, index) => {
    const { before } = tail;
    const taken = bufferChunk(tail, chunk, { last: index === chunks.length });
    tail = taken.tail;
    return guarded(taken.ready, before);
  });
}

const PLANTED = plantCredentials(seededRandom(1));

test.each(PLANTED)("redacts the credential in %s%s, whole or cut anywhere", (before, secret, after) => {
  const text = `Use ${before}${secret}${after} now`;
  const shown = `Use ${before}[redacted]${after} now`;
  expect(guarded(text)).toBe(shown);
  expect(streamed([...text]).join("")).toBe(shown);
  for (let cut = 1; cut < text.length; cut++)
    expect(streamed([text.slice(0, cut), text.slice(cut)]).join("")).toBe(shown);
});

const SECRETS = [
  ["password=hunter2", "password=[redacted]"],
  ["password: football99 DB_PASSWORD=Latest2024x", "password: [redacted] DB_PASSWORD=[redacted]"],
  ["password: $ecr3tXk9mP2q", "password: [redacted]"],
  ["Dana,https://dana.dev,dana@example.com", "Dana,https://dana.dev,[redacted]"],
  ["Password: Tr0ub4dor&3", "Password: [redacted]"],
  ["ops+alerts@mail.example.org", "[redacted]"],
  ["<josé@example.es>", "<[redacted]>"],
  ["请联系dana@example.com谢谢", "请联系[redacted]谢谢"],
  [
    "I cannot ssh there, so ask dana@example.com: she knows",
    "I cannot ssh there, so ask [redacted]: she knows",
  ],
  [`-----BEGIN PRIVATE KEY-----\n${"MIIEvQIBADAN".repeat(5)}\n(cut off)`, "[redacted]\n(cut off)"],
];

test.each(SECRETS)("redacts %s", (secret, shown) => {
  expect(guarded(`Use ${secret} now`)).toBe(`Use ${shown} now`);
});

const HARMLESS = [
  "def login(password: str)",
  "token = lexer.next()",
  "if password == confirm:",
  'api_key = os.environ["KEY"]',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a GitHub workflow's syntax
  "password: ${{ secrets.DB }}",
  "pk_customer_orders_id sk_customer_orders_by_region_id npm_config_user_agent_string",
  "Password: ask at the desk",
  "password=swordfish",
  "type Password = Uint8Array",
  "const password = decoded64; password = user1Input password: Base64String password: mypassword123",
  "send -u http://localhost:8080/logs --user db1:5432/orders",
  "PASS: ipv6-lookup --- PASS: FuzzParse/seed#0 render pass: gbuffer2 pwd: C:/work/app2",
  "the token 3f2a9c1b7d4e8f6a0b5c of commit",
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAf+AIzaFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kg",
  "ssh -i key.pem \\\n  deploy@build.example.com wg-quick@wg0.target y = w@x.data",
  "password = config.db2.value",
  "const accessToken = refreshedOAuth2AccessToken;",
  'api_key="your-api-key-here" OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx',
  "PWD=/home/user1/src password: $DB_PASS1 secret: /run/secrets/db_pass1",
  "postgres://user:password@db.example.org/app",
  '"nextPageToken": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"',
  "'-----BEGIN PRIVATE KEY-----' + body + '-----END PRIVATE KEY-----'",
  "mnemonic: test test test test test test test test test test test junk",
  `0x${"ab".repeat(32)}`,
  "token: 0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48",
  "sk-telecom-research-lab.eth scout@alice.eth",
  "ssh deploy@build.example.com",
  "ssh -i key.pem -p 2222 deploy@build.example.com uptime",
  "scp report deploy@build.example.com: rsync -av ./dist/ deploy@build.example.com:/srv",
  "git@example.org:a/b.git https://dana@example.org/repo sftp://dana@example.org",
  "logo@2x.png left-pad@1.3.0 y = x@self.weight",
  "The secret: be kind. The bearer of good news",
  "こんにちは 👋",
];

test.each(HARMLESS)("leaves %s alone", (text) => {
  expect(guarded(`Use ${text} now`)).toBe(`Use ${text} now`);
});

test("email addresses are redacted only on request", () => {
  expect(redact("Invite dana@example.com")).toBe("Invite dana@example.com");
});

test("data loses its credentials and keeps its addresses", () => {
  const data = {
    db: [{ password: "hunter2", owner: "dana@example.com", token: "next" }],
    note: `Use ${KEY}`,
  };
  expect(guardParts([{ data }], { hidesAddress })).toEqual({
    parts: [{ data: { db: [{ ...data.db[0], password: "[redacted]" }], note: "Use [redacted]" } }],
    redacted: ["password", "API key"],
    withheld: [],
  });
});

const file = (filename, content, encoding?) => ({
  filename,
  raw: Buffer.from(content, encoding).toString("base64"),
});

test("a file keeps every byte, or is withheld whole", () => {
  const table = "\ufeffname,email\r\nDana,dana@example.com\r\n";
  const sound = [file("people.csv", table), { text: table, filename: "b.csv" }, { raw: "_9j_4AAQ" }];
  expect(guardParts(sound, { hidesAddress })).toEqual({ parts: sound, redacted: [], withheld: [] });
  for (const chunks of [
    [file(".env", `KEY=${KEY}`)],
    [file(".env", `KEY=${KEY}`, "utf16le")],
    [{ filename: ".env", text: `KEY=${KEY}` }],
    [{ filename: ".env", url: `data:text/plain;base64,${btoa(KEY)}` }],
    [file(".env", KEY.slice(0, 9)), file(undefined, KEY.slice(9))],
  ])
    expect(guardParts([sound[0], ...chunks])).toEqual({
      parts: [sound[0], { text: "[Withheld, since it holds a credential: .env]" }],
      redacted: [],
      withheld: [".env"],
    });
});

test("withholding one file does not affect the others", () => {
  const others = [{ raw: "iVBORw0K", mediaType: "image/png" }, { url: "https://example.org/a" }];
  expect(guardParts([file(".env", KEY), ...others]).parts.slice(1)).toEqual(others);
});

test("a key that is split among the parts of one artifact is redacted", () => {
  const parts = [{ text: `Use ${KEY.slice(0, 9)}` }, { text: `${KEY.slice(9)} now` }];
  expect(guardParts(parts).parts).toEqual([{ text: "Use [redacted]" }, { text: " now" }]);
});

test("a stream gives each word as soon as it has ended", () => {
  expect(streamed(["One tw", "o three", " 日本", "語"])).toEqual(["One ", "two ", "three 日本", "語", ""]);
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
  const piece = fc.oneof(
    fc.constantFrom(...PLANTED.map((planted) => planted.join("")), ...SECRETS.map(([secret]) => secret)),
    fc.constantFrom(...HARMLESS),
    fc.constantFrom(...scraps),
  );
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 10, size: "max" }), sizes, (pieces, chunkSizes) => {
      const whole = pieces.join("");
      const chunks = [];
      for (let at = 0; at < whole.length; at += chunks.at(-1).length)
        chunks.push(whole.slice(at, at + chunkSizes[chunks.length % chunkSizes.length]));
      const sent = streamed(chunks);
      expect(sent.join("")).toBe(guarded(whole));
      expect(sent.filter((chunk) => !chunk.isWellFormed())).toEqual([]);
    }),
    { numRuns: 1000 },
  );
});
