// Starts a throwaway PostgreSQL server for tests, in a temporary folder.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

const DEBIAN_POSTGRES_FOLDER = "/usr/lib/postgresql";

/** Finds the folder of PostgreSQL's binaries. Debian keeps them off the PATH. */
export function findPostgres() {
  const versions = existsSync(DEBIAN_POSTGRES_FOLDER)
    ? readdirSync(DEBIAN_POSTGRES_FOLDER).map((version) => join(DEBIAN_POSTGRES_FOLDER, version, "bin"))
    : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...versions.reverse()];
  return folders.find((folder) => ["initdb", "pg_ctl"].every((program) => existsSync(join(folder, program))));
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

export async function startPostgres() {
  const [bin = "", port] = [findPostgres(), await freePort()];
  const folder = mkdtempSync(join(tmpdir(), "hermes-postgres-"));
  /** @param {string} flag */
  const idOfNobody = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  /** @type {(program: string, ...args: string[]) => Promise<unknown>} */
  const run = (program, ...args) =>
    promisify(execFile)(join(bin, program), ["-D", join(folder, "data"), ...args], { ...user, cwd: folder });
  // Tests cause deadlocks on purpose, and by default each takes a second to be noticed.
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=${folder} -c deadlock_timeout=20ms`;
  const start = () => run("pg_ctl", "start", "--wait", "--log", join(folder, "log"), "-o", options);
  /** Stops the server without a clean shutdown or a checkpoint. */
  const crash = () => run("pg_ctl", "stop", "--mode=immediate");

  await run("initdb", "--username=hermes", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync");
  await start();
  return {
    url: `postgres://hermes:a-database-password@127.0.0.1:${port}/postgres`,
    start,
    crash,
    async remove() {
      await crash().catch(() => {});
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
