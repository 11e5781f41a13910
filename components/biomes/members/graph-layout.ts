/** A position in the square graph, as percentages of its side. */
export type GraphPoint = { x: number; y: number };

/** Nodes touch if the side is under `minSide` pixels. `labelWidth` is a percentage; 0 hides the labels. */
export type GraphLayout = { points: GraphPoint[]; labelWidth: number; minSide: number };

const MAX_LABELLED_NODES = 12;
const NODE_SPACING_PX = 30;

const polar = (radius: number, turns: number): GraphPoint => ({
  x: 50 + radius * Math.sin(turns * 2 * Math.PI),
  y: 50 - radius * Math.cos(turns * 2 * Math.PI),
});

/** Puts a few members on one labelled ring. More fill concentric rings, from the inside out. */
export function layOutGraph(count: number): GraphLayout {
  if (count <= MAX_LABELLED_NODES) {
    const points = Array.from({ length: count }, (_, index) => polar(count > 6 ? 38 : 34, index / count));
    return { points, labelWidth: count > 10 ? 19 : count > 6 ? 23 : 32, minSide: 280 };
  }
  // Ring r is r node spacings from the centre. Rings 0 and 1 are left free for the biome's icon.
  const rings: { ring: number; size: number }[] = [];
  for (let ring = 2, remaining = count; remaining > 0; ring++) {
    const size = Math.min(remaining, Math.floor(2 * Math.PI * ring));
    rings.push({ ring, size });
    remaining -= size;
  }
  const spacings = rings.length + 1.8;
  const points = rings.flatMap(({ ring, size }) =>
    Array.from({ length: size }, (_, index) => polar((50 * ring) / spacings, index / size)),
  );
  return { points, labelWidth: 0, minSide: Math.ceil(2 * spacings * NODE_SPACING_PX) };
}
