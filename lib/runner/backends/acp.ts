import type { Backend } from "../backend";
import { pooledBackend } from "./program/process-pool";
import type { Program } from "./program/process-tree";

/** A coding agent may hold half a gigabyte of memory. */
const MAX_IDLE_AGENTS = 4;

/** Answers turns with a program that speaks the Agent Client Protocol. Its SDK is loaded on first use. */
export const acpBackend = (program: Program, workspace: string): Backend =>
  pooledBackend(
    MAX_IDLE_AGENTS,
    async (_, access) => new (await import("./acp/session")).AcpSession(program, workspace, access),
  );
