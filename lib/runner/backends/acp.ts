import type { Backend } from "../backend";
import { pooledBackend } from "./program/process-pool";
import type { Program } from "./program/process-tree";
import { withTurnFolders } from "./program/turn-folder";

/** A coding agent may hold half a gigabyte of memory. */
const MAX_IDLE_AGENTS = 4;

/** Answers turns with a program that speaks the Agent Client Protocol. Its SDK is loaded on first use. */
export const acpBackend = (program: Program, workspace: string, stateFolder: string): Promise<Backend> =>
  withTurnFolders(
    stateFolder,
    pooledBackend(
      MAX_IDLE_AGENTS,
      async (_, access) => new (await import("./acp/session")).AcpSession(program, workspace, access),
    ),
  );
