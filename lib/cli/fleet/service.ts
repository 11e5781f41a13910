import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";

type Service = { id: string; command: string[]; folder: string; searchPath: string };

/** A unit that runs `up` at each login or boot, and again after a crash. It holds no secret. */
export function formatService(path: string, flags: string[], platform = process.platform) {
  const file = resolve(path);
  const service = {
    id: `hermes-fleet-${createHash("sha256").update(file).digest("hex").slice(0, 8)}`,
    command: [process.execPath, realpathSync(process.argv[1] ?? ""), "up", file, ...flags],
    folder: dirname(file),
    searchPath: process.env.PATH ?? "",
  };
  const { id } = service;
  const secrets =
    "A service does not get this shell's variables, so put them in the .env beside the fleet's file.";
  return platform === "darwin"
    ? {
        unit: formatLaunchdJob(service),
        advice: `Save this as ~/Library/LaunchAgents/${id}.plist, and run "launchctl load" on that file.\n${secrets}`,
      }
    : {
        unit: formatSystemdUnit(service),
        advice: `Save this as ~/.config/systemd/user/${id}.service, and run:\n  systemctl --user enable --now ${id}\n  loginctl enable-linger\n${secrets}`,
      };
}

/** systemd reads C escapes within quotes, and expands `%` everywhere. */
const quoteForSystemd = (word: string): string => JSON.stringify(word).replaceAll("%", "%%");

function formatSystemdUnit({ command, searchPath }: Service): string {
  // It also expands `$` in a command's arguments.
  const words = command.map((word, index) =>
    quoteForSystemd(index === 0 ? word : word.split("$").join("$$")),
  );
  return `[Unit]
Description=Hermes Console fleet

[Service]
ExecStart=${words.join(" ")}
Environment=${quoteForSystemd(`PATH=${searchPath}`)}
Restart=always
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target`;
}

const plistString = (text: string): string =>
  `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;

function formatLaunchdJob({ id, command, folder, searchPath }: Service): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${plistString(id)}
  <key>ProgramArguments</key><array>${command.map(plistString).join("")}</array>
  <key>EnvironmentVariables</key><dict><key>PATH</key>${plistString(searchPath)}</dict>
  <key>StandardErrorPath</key>${plistString(`${folder}/.hermes/up.log`)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
</dict>
</plist>`;
}
