// Lets a mouse, a finger or the arrow keys move a point over a canvas.

export type Point = [x: number, y: number];

const KEY_STEP = 0.02;
const ARROWS: Record<string, Point | undefined> = {
  ArrowLeft: [-KEY_STEP, 0],
  ArrowRight: [KEY_STEP, 0],
  ArrowUp: [0, -KEY_STEP],
  ArrowDown: [0, KEY_STEP],
};

/** Keeps `point` up to date. It runs from [0, 0] at the top left to [1, 1]. */
export function followPointer(canvas: HTMLCanvasElement, point: Point, onMove: () => void): void {
  function moveTo(...to: Point): void {
    to.forEach((value, axis) => (point[axis] = Math.min(Math.max(value, 0), 1)));
    onMove();
  }

  function drag({ offsetX, offsetY, pointerId }: PointerEvent): void {
    if (canvas.hasPointerCapture(pointerId))
      moveTo(offsetX / canvas.clientWidth, offsetY / canvas.clientHeight);
  }

  canvas.tabIndex = 0;
  canvas.classList.add("draggable");
  canvas.addEventListener("pointerdown", (event) => (canvas.setPointerCapture(event.pointerId), drag(event)));
  canvas.addEventListener("pointermove", drag);
  canvas.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo(point[0] + step[0], point[1] + step[1]);
  });
}
