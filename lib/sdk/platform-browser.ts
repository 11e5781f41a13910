import { InvalidInputError } from "@/lib/protocol/errors";

export { openIndexedDbCache as openCache } from "@/lib/client/cache/indexeddb-cache";
export { openIndexedDbStore as openStore } from "@/lib/client/store/indexeddb-store";

function noFiles(): never {
  throw new InvalidInputError(
    "INVALID_CONFIG",
    "A browser has no key file paths. Leave the path out, or give Hermes.open the file's JSON.",
  );
}

export { noFiles as readKeyFile, noFiles as writeKeyFile };

function noPaths(): never {
  throw new InvalidInputError("INVALID_ARGUMENT", "A browser has no paths. Pass a File, and use readFile.");
}

export { noPaths as fileFromPath, noPaths as saveFileTo };

export function openZeroG(): never {
  throw new InvalidInputError(
    "INVALID_CONFIG",
    "0G's storage nodes cannot be reached from a browser. Use storage: { url } of a console.",
  );
}
