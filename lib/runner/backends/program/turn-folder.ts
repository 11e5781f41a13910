import { constants, lstat, mkdir, mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { fileFromBytes } from "@/lib/client/files/file-source";
import { assertFileLimits, type FileInfo } from "@/lib/protocol/file";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { fileFromPath, saveFileTo } from "@/lib/sdk/node-files";
import type { Backend, TurnContext, TurnInput, TurnResult } from "../../backend";

/** A private folder that lasts for one turn. `files` are in `filesDir`, and what is left in `outputDir` is returned. */
export type TurnFolder = {
  path: string;
  filesDir: string;
  outputDir: string;
  files: (FileInfo & { path: string })[];
};

export type ProgramInput = TurnInput & { folder: TurnFolder };

export type ProgramBackend = Pick<Backend, "close"> & {
  runTurn(input: ProgramInput, turnContext: TurnContext): Promise<TurnResult>;
};

/** Gives each of a program's turns a folder, below `stateFolder`. */
export async function withTurnFolders(stateFolder: string, backend: ProgramBackend): Promise<Backend> {
  // A power cut may have left earlier turns' decrypted files here.
  await rm(resolve(stateFolder, "turns"), { recursive: true, force: true });
  await mkdir(resolve(stateFolder, "turns"), { mode: 0o700 });
  const turns = await realpath(resolve(stateFolder, "turns"));
  return {
    close: backend.close,
    async runTurn(input, turnContext) {
      const path = await mkdtemp(join(turns, "turn-"));
      const folder: TurnFolder = {
        path,
        filesDir: join(path, "files"),
        outputDir: join(path, "output"),
        files: [],
      };
      try {
        await Promise.all([mkdir(folder.filesDir), mkdir(folder.outputDir)]);
        const named = input.parts.flatMap(({ text, filename, mediaType }) =>
          text !== undefined && filename ? fileFromBytes(filename, mediaType, Buffer.from(text)) : [],
        );
        for (const file of [...input.files, ...named]) {
          folder.files.push(await saveFileTo(folder.filesDir, file, { reuse: false }));
          turnContext.signal.throwIfAborted();
        }
        const finish = await backend.runTurn({ ...input, folder }, turnContext);
        if (finish.state !== "failed") await attachOutput(folder.outputDir, turnContext);
        return finish;
      } finally {
        await rm(path, { recursive: true, force: true });
      }
    },
  };
}

/** A link could name any file that the runner can read, such as its key file, so one that leads out is not followed. */
async function attachOutput(outputDir: string, { attach, send }: TurnContext): Promise<void> {
  const found: { name: string; path: string }[] = [];
  async function visit(path: string): Promise<void> {
    const [stats, target] = await Promise.all([lstat(path), realpath(path).catch(() => "")]);
    const name = relative(outputDir, path).replaceAll(sep, "/");
    if (stats.isDirectory()) for (const entry of (await readdir(path)).sort()) await visit(join(path, entry));
    else if (target.startsWith(outputDir + sep) && (await isSoleName(target)))
      found.push({ name, path: target });
    else
      send({
        type: "log",
        text: `${name || "The output folder"} is a link or a special file, so it is not returned.`,
      });
    if (found.length > LIMITS.filesPerMessage)
      throw new LimitError(`The program left more than ${LIMITS.filesPerMessage} files, which is the limit.`);
  }
  if (await lstat(outputDir).catch(() => undefined)) await visit(outputDir);
  const files = await Promise.all(
    found.map(({ name, path }) => fileFromPath(path, { name, flags: constants.O_NOFOLLOW })),
  );
  assertFileLimits(files);
  for (const file of files) await attach(file);
}

/** A hard link does not say where its other names are. */
async function isSoleName(path: string): Promise<boolean> {
  const stats = await lstat(path);
  return stats.isFile() && stats.nlink === 1;
}
