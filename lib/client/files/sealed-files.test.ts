import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import * as portable from "@/lib/protocol/chacha/portable";
import { FILE_CHUNK_BYTES } from "@/lib/protocol/file";
import { encryptChunk } from "@/lib/protocol/file-cipher";
import { parseContent, withFiles } from "@/lib/protocol/request";
import { computeRoot, computeRootAsync } from "@/lib/protocol/root";
import vectors from "@/lib/protocol/vectors/files.json";
import { memoryChunkStore } from "../store/chunk-store";
import { fileFromBytes, readBytes, readChunks } from "./file-source";
import { openSealedFile, sealFiles } from "./sealed-files";
import { describeUpload } from "./upload-cost";

async function seal(bytes, name = "a.bin") {
  const store = memoryChunkStore();
  const { files } = await sealFiles(store, [fileFromBytes(name, undefined, bytes)]);
  const blobs = {
    download: async (root) => (await store.get(root)) ?? Promise.reject(new BlobMissingError()),
  };
  const open = async (changes = {}, from = blobs) =>
    Buffer.from(await readBytes(openSealedFile(from, { ...files[0], ...changes })));
  return { file: files[0], store, open };
}

test.each([
  ["no bytes", Buffer.alloc(0), 1],
  ["only zeros", Buffer.alloc(300), 1],
  ["trailing zeros", Buffer.concat([Buffer.from("end"), Buffer.alloc(509)]), 1],
  ["exactly one chunk", randomBytes(FILE_CHUNK_BYTES), 1],
  ["one byte more", randomBytes(FILE_CHUNK_BYTES + 1), 2],
])("a file of %s comes back whole", async (_, bytes, chunks) => {
  const { file, open } = await seal(bytes);
  expect([file.size, file.chunks.length, (await open()).equals(bytes)]).toEqual([bytes.length, chunks, true]);
});

test.each(vectors.files)(
  "the vector of $size bytes has its roots, and the browser's cipher agrees",
  async (vector) => {
    const key = Buffer.from(vector.key, "base64");
    const bytes = Buffer.from(Uint8Array.from({ length: vector.size }, (_, index) => index % 251));
    const buffer = new Uint8Array(FILE_CHUNK_BYTES + 16);
    const [roots, opened] = [[], []];
    for await (const chunk of readChunks(fileFromBytes("v", undefined, bytes), buffer, FILE_CHUNK_BYTES)) {
      const sealed = encryptChunk(key, chunk, buffer, chunk.length);
      roots.push(await computeRootAsync(sealed));
      const nonce = Buffer.from(
        `${chunk.index.toString(16).padStart(22, "0")}0${Number(chunk.isLast)}`,
        "hex",
      );
      const copy = new Uint8Array(sealed);
      opened.push(Buffer.from(portable.open(key, nonce, copy)));
      expect(Buffer.from(portable.seal(key, nonce, copy)).equals(sealed)).toBe(true);
    }
    expect([roots, Buffer.concat(opened).equals(bytes)]).toEqual([vector.chunks, true]);
  },
);

test("a chunk that is altered, swapped, repeated or missing is refused", async () => {
  const { file, store, open } = await seal(randomBytes(2 * FILE_CHUNK_BYTES + 5), "plan.pdf");
  const [first, second, last] = file.chunks;
  const altered = Buffer.from(await store.get(last));
  altered[0] ^= 1;
  await store.put(computeRoot(altered), altered);
  const changes = [
    { chunks: [first, second, computeRoot(altered)] },
    { chunks: [second, first, last] },
    { chunks: [first, first, last] },
    { chunks: [first, second] },
    { chunks: [first, second], size: 2 * FILE_CHUNK_BYTES },
    { chunks: [first, second, `0x${"1".repeat(64)}`] },
    { size: file.size - 1 },
    { key: randomBytes(32).toString("base64") },
  ];
  for (const change of changes) await expect(open(change)).rejects.toThrow('"plan.pdf" cannot be opened');
  await expect(open({}, { download: async () => altered })).rejects.toThrow('"plan.pdf" cannot be opened');
}, 30_000);

test("files past a limit are refused before a byte is read", async () => {
  const unread = (size) => ({ name: "big.iso", size, read: () => expect.unreachable() });
  const store = memoryChunkStore();
  await expect(sealFiles(store, [unread(100 * 2 ** 20 + 1)])).rejects.toThrow(
    "big.iso is over the limit of 100 MiB",
  );
  await expect(sealFiles(store, Array(21).fill(unread(1)))).rejects.toThrow(
    "21 files are over the limit of 20",
  );
});

test("any text and any name survive the body, and no description makes the parser throw", async () => {
  const { file } = await seal(Buffer.from("x"));
  const anyText = fc.string({ unit: "binary" });
  fc.assert(
    fc.property(anyText, anyText, fc.jsonValue(), (markdown, name, junk) => {
      const files = [{ ...file, name }];
      expect(parseContent(withFiles(markdown, files))).toEqual({ markdown, files });
      expect(parseContent(JSON.stringify({ kind: "message", markdown, files: [junk] })).files).toMatchObject([
        { chunks: [] },
      ]);
    }),
    { seed: 1 },
  );
});

test("an upload's estimate counts chunks, sectors and the quota", () => {
  const left = { uploads: 10, bytes: 5 * 2 ** 20, sectorPrice: "1000000000000" };
  expect(describeUpload([FILE_CHUNK_BYTES, 0], left)).toEqual({
    fits: true,
    text: "Storing 2 MiB in 3 uploads costs the console about 0.0082 0G, plus gas. 5 MiB and 10 uploads of today’s quota are left.",
  });
  expect([describeUpload([6 * 2 ** 20], left).fits, describeUpload(Array(10).fill(1), left).fits]).toEqual([
    false,
    false,
  ]);
});
