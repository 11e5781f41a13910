import { expect, test } from "vitest";
import { formatService } from "./service";

const PATH = '/home/me/50% "R&D" $HOME/fleet.yaml';

test("a path stays one word in a systemd unit, and is not expanded", () => {
  const { unit } = formatService(PATH, ["--yes"], "linux");
  expect(unit).toContain(' "up" "/home/me/50%% \\"R&D\\" $$HOME/fleet.yaml" "--yes"\n');
});

test("a path stays text in a launchd job", () => {
  expect(formatService(PATH, [], "darwin").unit).toContain(
    '<string>/home/me/50% "R&#38;D" $HOME/fleet.yaml</string>',
  );
});
