// Checks `--file` and `--save` before anything is sent.
import { access, constants, mkdir, realpath, stat } from "node:fs/promises";
import type { FileSource } from "@/lib/client/files/file-source";
import { filesFromPaths } from "@/lib/sdk/node-files";

export const resolveLinks = (path: string): Promise<string | undefined> =>
  realpath(path).catch(() => undefined);

/** A pattern such as `*.json` easily takes in a key file, and a message cannot be withdrawn. */
export async function assertNotKeyFile(path: string, ownKeyFile = ""): Promise<void> {
  const real = await resolveLinks(path);
  if (real?.endsWith(".key.json") || (real && real === (await resolveLinks(ownKeyFile))))
    throw new Error(`${path} is a key file, so it is not attached.`);
}

export async function prepareSaveFolder(folder: string | undefined): Promise<void> {
  if (folder === undefined) return;
  await mkdir(folder, { recursive: true })
    .then(() => access(folder, constants.W_OK))
    .catch((cause: unknown) => {
      throw new Error(`--save ${JSON.stringify(folder)} is not a folder that you can write to.`, { cause });
    });
}

type FileOptions = { file: string[]; save?: string; key?: string };

export async function openFileOptions(
  { file, save, key }: FileOptions,
  text: string | undefined,
): Promise<FileSource[]> {
  if (file.length > 0 && text && (await stat(text).catch(() => undefined))?.isFile())
    throw new Error(`${text} is a file, but would be sent as the text. Give each file its own --file.`);
  for (const path of file) await assertNotKeyFile(path, key);
  const files = await filesFromPaths(file);
  await prepareSaveFolder(save);
  return files;
}
