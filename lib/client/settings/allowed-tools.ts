import { type SettingsChange, setSettingsField } from "./changes";
import type { Settings } from "./settings";

// A field's path is stored joined with spaces, so a name is encoded.
export const setToolAllowed = (tool: string, allowed: boolean): SettingsChange =>
  setSettingsField(["allowedTools", encodeURIComponent(tool)], allowed || undefined);

export const listAllowedTools = ({ allowedTools = {} }: Settings): string[] =>
  Object.keys(allowedTools).map(decodeURIComponent);
