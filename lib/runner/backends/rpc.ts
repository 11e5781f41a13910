import type { Backend } from "../backend";
import { pooledBackend } from "./program/process-pool";
import { type Program, withToolAccess } from "./program/process-tree";
import { RpcWorker } from "./program/rpc-worker";
import { withTurnFolders } from "./program/turn-folder";

const MAX_IDLE_WORKERS = 16;

/** Answers turns with workers, which stay up and speak JSON Lines. */
export const rpcBackend = (program: Program, stateFolder: string): Promise<Backend> =>
  withTurnFolders(
    stateFolder,
    pooledBackend(
      MAX_IDLE_WORKERS,
      ({ contextId }, access) =>
        new RpcWorker(
          withToolAccess({ ...program, env: { ...program.env, HERMES_CONTEXT_ID: contextId } }, access),
        ),
    ),
  );
