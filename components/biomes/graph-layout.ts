/** A position in the square graph, as percentages of its side. */
export type Point = { x: number; y: number };

/** Nodes touch if the side is under `minSide` pixels. `labelWidth` is a percentage; 0 hides the labels. */
export type Layout = { points: Point[]; labelWidth: number; minSide: number };

const MOST_LABELLED = 12;
const NODE_SPACING_PX = 30;

const polar = (radius: number, turns: number): Point => ({
  x: 50 + radius * Math.sin(turns * 2 * Math.PI),
  y: 50 - radius * Math.cos(turns * 2 * Math.PI),
});

/** Puts a few members on one labelled ring. More fill concentric rings, from the inside out. */
export function layOut(count: number): Layout {
  if (count <= MOST_LABELLED) {
    const points = Array.from({ length: count }, (_, index) => polar(count > 6 ? 38 : 34, index / count));
    return { points, labelWidth: count > 10 ? 19 : count > 6 ? 23 : 32, minSide: 280 };
  }
  // Ring r is r node spacings from the centre. Rings 0 and 1 are left free for the biome's icon.
  const rings: { ring: number; seats: number }[] = [];
  for (let ring = 2, left = count; left > 0; ring++) {
    const seats = Math.min(left, Math.floor(2 * Math.PI * ring));
    rings.push({ ring, seats });
    left -= seats;
  }
  const spacings = rings.length + 1.8;
  const points = rings.flatMap(({ ring, seats }) =>
    Array.from({ length: seats }, (_, index) => polar((50 * ring) / spacings, index / seats)),
  );
  return { points, labelWidth: 0, minSide: Math.ceil(2 * spacings * NODE_SPACING_PX) };
}
