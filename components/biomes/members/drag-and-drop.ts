import type { DragEvent } from "react";

// The origin is encoded in the MIME type, because a browser hides the dragged data until the drop.
type DragOrigin = "candidate" | "member";

const mimeTypeOf = (origin: DragOrigin): string => `application/x-hermes-${origin}`;

export const dragSourceProps = (origin: DragOrigin, name: string) => ({
  draggable: true,
  onDragStart: (event: DragEvent) => event.dataTransfer.setData(mimeTypeOf(origin), name),
});

export const dropTargetProps = (origin: DragOrigin, onName: (name: string) => void) => ({
  onDragOver(event: DragEvent) {
    if (event.dataTransfer.types.includes(mimeTypeOf(origin))) event.preventDefault();
  },
  onDrop(event: DragEvent) {
    const name = event.dataTransfer.getData(mimeTypeOf(origin));
    if (!name) return;
    event.preventDefault();
    onName(name);
  },
});
