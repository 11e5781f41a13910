export { indexedDbCache as openCache } from "../sync/cache-indexeddb";

function noFiles(): never {
  throw new Error(
    "A browser has no key file paths. Leave the path out, or give Hermes.open the file's JSON.",
  );
}

export { noFiles as readKeyFile, noFiles as writeKeyFile };
