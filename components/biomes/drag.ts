import type { DragEvent } from "react";

// The type says where a drag comes from, since a browser reveals its content only on the drop.
type Origin = "candidate" | "seat";

const typeOf = (origin: Origin): string => `application/x-hermes-${origin}`;

export const dragSource = (origin: Origin, name: string) => ({
  draggable: true,
  onDragStart: (event: DragEvent) => event.dataTransfer.setData(typeOf(origin), name),
});

export const dropTarget = (origin: Origin, onName: (name: string) => void) => ({
  onDragOver(event: DragEvent) {
    if (event.dataTransfer.types.includes(typeOf(origin))) event.preventDefault();
  },
  onDrop(event: DragEvent) {
    const name = event.dataTransfer.getData(typeOf(origin));
    if (!name) return;
    event.preventDefault();
    onName(name);
  },
});
