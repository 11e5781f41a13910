import { createReadStream } from "node:fs";
import {
  access,
  constants,
  copyFile,
  lstat,
  mkdir,
  mkdtemp,
  open,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { FileSource } from "@/lib/client/files/file-source";
import { formatError } from "@/lib/network/errors";
import { InvalidInputError } from "@/lib/protocol/errors";
import { assertFileLimits, describeFile, type FileInfo, UNKNOWN_MEDIA_TYPE } from "@/lib/protocol/file";
import { toSafeFileName, withCopyNumber } from "@/lib/protocol/file-name";

const READ_BYTES = 2 ** 20;

export type SavedFile = FileInfo & { path?: string; error?: string };

/** With `flags`, such as `O_NOFOLLOW`, the file is opened with those too. */
export async function fileFromPath(
  path: string,
  { name = basename(path), flags = 0 } = {},
): Promise<FileSource> {
  const stats = await access(path, constants.R_OK).then(
    () => stat(path),
    () => undefined,
  );
  if (!stats?.isFile()) {
    const problem = !stats
      ? "does not exist, or cannot be read"
      : stats.isDirectory()
        ? "is a folder. Pack it into one file first"
        : "is not a plain file";
    throw new InvalidInputError("INVALID_ARGUMENT", `${path} ${problem}.`);
  }
  // One buffer is reused, so that a large file takes no more memory than a small one.
  async function* read(): AsyncGenerator<Uint8Array> {
    const handle = await open(path, constants.O_RDONLY | flags);
    const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, (stats?.size ?? 0) + 4096));
    try {
      for (let got = await handle.read(buffer); got.bytesRead > 0; got = await handle.read(buffer))
        yield buffer.subarray(0, got.bytesRead);
    } finally {
      await handle.close();
    }
  }
  const mediaType = (await import("mime-types")).lookup(name) || UNKNOWN_MEDIA_TYPE;
  return { name, mediaType, size: stats.size, read, path: resolve(path) };
}

export async function filesFromPaths(paths: string[] = []): Promise<FileSource[]> {
  const files = await Promise.all(paths.map((path) => fileFromPath(path)));
  assertFileLimits(files);
  return files;
}

export const toFileInfo = ({ name, mediaType, size = 0 }: Pick<FileSource, keyof FileInfo>): FileInfo => ({
  name,
  mediaType,
  size,
});

async function hasSameContent(path: string, other: string): Promise<boolean> {
  const [a, b] = await Promise.all([lstat(path), lstat(other)]);
  if (!a.isFile() || a.size !== b.size) return false;
  const { checksum } = await import("@/lib/protocol/wasm-hashes");
  return (await checksum(createReadStream(path))) === (await checksum(createReadStream(other)));
}

/**
 * Saves a file under a safe form of its name, and never over another. It appears only once it is whole and checked.
 * With `reuse`, a copy that is there already is not saved again.
 */
export async function saveFileTo(
  folder: string,
  file: FileSource,
  { reuse = true } = {},
): Promise<FileInfo & { path: string }> {
  await mkdir(folder, { recursive: true });
  const scratch = await mkdtemp(join(folder, ".saving-"));
  const partial = join(scratch, "file");
  try {
    await writeFile(partial, file.read(), { flag: "wx", mode: 0o600 });
    const { size } = await stat(partial);
    for (let number = 1; ; number++) {
      const path = resolve(folder, withCopyNumber(toSafeFileName(file.name), number));
      const isNew = await copyFile(partial, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE).then(
        () => true,
        (error: NodeJS.ErrnoException) => error.code !== "EEXIST" && Promise.reject(error),
      );
      if (isNew || (reuse && (await hasSameContent(path, partial))))
        return { ...toFileInfo(file), size, path };
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/**
 * Without `folder`, it only describes them. One that cannot be saved has an `error`, and the others are still saved.
 * Returns `undefined` for no files, which leaves the field out of JSON.
 */
export async function saveFilesTo(
  folder: string | undefined,
  files: FileSource[] = [],
): Promise<SavedFile[] | undefined> {
  const saved: SavedFile[] = [];
  for (const file of files)
    saved.push(
      folder === undefined
        ? toFileInfo(file)
        : await saveFileTo(folder, file).catch((error: unknown) => ({
            ...toFileInfo(file),
            error: formatError(error),
          })),
    );
  return saved.length > 0 ? saved : undefined;
}

/** One line for a model or a terminal. */
export const describeSavedFile = ({ path, error, ...file }: SavedFile): string =>
  [describeFile(file), path && `Saved as ${path}`, error && `Not saved. ${error}`].filter(Boolean).join(" ");
