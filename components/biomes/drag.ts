import type { DragEvent } from "react";

// The origin is encoded in the MIME type, because a browser hides the dragged data until the drop.
type Origin = "candidate" | "member";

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
