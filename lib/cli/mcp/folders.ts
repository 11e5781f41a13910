import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import * as z from "zod";
import type { FileSource } from "@/lib/client/files/file-source";
import { assertFileLimits } from "@/lib/protocol/file";
import { fileFromPath } from "@/lib/sdk/node-files";
import { assertNotKeyFile, resolveLinks } from "../file-options";

const NO_FOLDER = 'This server has no folder for files. Its user can name one with "mcp --folder DIR".';

export const pathsField = z
  .array(z.string())
  .optional()
  .describe("The paths of files to attach, within the folders that the user has named");

/** The folders that an MCP client may attach from. Received files are saved in the first. */
export class NamedFolders {
  constructor(
    readonly folders: string[] = [],
    /** A key file is never attached, even from such a folder. */
    readonly keyFile?: string,
  ) {}

  get saveTo(): string | undefined {
    return this.folders[0];
  }

  requireSaveTo(): string {
    if (this.saveTo === undefined) throw new Error(NO_FOLDER);
    return this.saveTo;
  }

  /** Links are resolved first, so that none leads out. The refusal does not say whether a file exists. */
  async open(paths: string[] = []): Promise<FileSource[]> {
    const roots = await Promise.all(this.folders.map(resolveLinks));
    const files = paths.map(async (path) => {
      const real = await resolveLinks(resolve(this.requireSaveTo(), path));
      const isInside = (root?: string) =>
        real && root && !isAbsolute(relative(root, real)) && relative(root, real).split(sep)[0] !== "..";
      if (!real || !roots.some(isInside))
        throw new Error(`${path} is not a file in ${this.folders.join(" or ")}.`);
      await assertNotKeyFile(resolve(this.requireSaveTo(), path), this.keyFile);
      return fileFromPath(real, { name: basename(path) });
    });
    const opened = await Promise.all(files);
    assertFileLimits(opened);
    return opened;
  }
}
