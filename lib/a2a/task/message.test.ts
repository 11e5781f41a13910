import { expect, test } from "vitest";
import { artifactSchema, storedArtifactSchema } from "./message";

test("an artifact whose name grew in redaction is refused on arrival, but still reads once stored", () => {
  const artifact = { artifactId: "a", name: "x".repeat(203), parts: [{ text: "Result" }] };
  expect(artifactSchema.safeParse(artifact).success).toBe(false);
  expect(storedArtifactSchema.parse(artifact)).toEqual(artifact);
});
