import { expect, test } from "vitest";
import { layOutGraph } from "./graph-layout";

test.each([1, 2, 12, 13, 57, 200, 1000])("%i members each have room, inside the square", (count) => {
  const { points, minSide } = layOutGraph(count);
  expect(points).toHaveLength(count);
  const pixels = points.map(({ x, y }) => [(x * minSide) / 100, (y * minSide) / 100]);
  const nearest = pixels.map(([x, y], index) =>
    Math.min(...pixels.slice(0, index).map(([a, b]) => Math.hypot(x - a, y - b))),
  );
  expect(Math.min(...nearest)).toBeGreaterThan(28);
  expect(Math.min(...pixels.flat().flatMap((at) => [at, minSide - at]))).toBeGreaterThan(14);
});

test.each([7, 10, 12])("%i members and their labels fit on a phone", (count) => {
  const { points, minSide, labelWidth } = layOutGraph(count);
  expect(minSide).toBeLessThanOrEqual(286);
  expect(Math.min(...points.flatMap(({ x }) => [x, 100 - x]))).toBeGreaterThanOrEqual(labelWidth / 2);
});
