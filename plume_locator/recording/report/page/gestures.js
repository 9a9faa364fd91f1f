// Mouse, keys and touch. One finger that moves up or down always scrolls the page, and changes nothing.

const TOUCH_SLOP = 12; // pixels before a finger's direction counts
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const ZOOM_KEYS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };

function pixelOf(element, { clientX, clientY }) {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

// `drag` and `pan` take a movement in pixels; `zoom` takes a factor and the pixel that stays put.
function onViewGestures(element, { drag, pan, zoom }) {
  const pointers = new Map();
  const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
  let undecidedFrom = null;
  let pinched = false;
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pixelOf(element, event));
    pinched = pointers.size > 1;
    undecidedFrom = event.pointerType === "mouse" ? null : pixelOf(element, event);
  });
  element.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), pixelOf(element, event)];
    if (!before) return;
    pointers.set(event.pointerId, now);
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    if (other) {
      pan(minus(now, before).map((pixels) => pixels / 2));
      const [from, to] = [before, now].map((finger) => Math.max(Math.hypot(...minus(finger, other)), 1));
      zoom(to / from, [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
    } else if (undecidedFrom) {
      const [across, down] = minus(now, undecidedFrom).map(Math.abs);
      if (across > Math.max(TOUCH_SLOP, 2 * down)) undecidedFrom = null;
    } else if (!pinched) {
      (event.shiftKey ? pan : drag)(minus(now, before));
    }
  });
  for (const type of ["pointerup", "pointercancel"])
    element.addEventListener(type, (event) => pointers.delete(event.pointerId));
  element.addEventListener("touchmove", (event) => pinched && event.cancelable && event.preventDefault(), {
    passive: false,
  });
  element.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // plain scrolling moves the page
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -25, 25) / 150), pixelOf(element, event));
  };
  element.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(ARROWS[event.key] || ZOOM_KEYS[event.key])) return;
    event.preventDefault();
    if (ZOOM_KEYS[event.key]) zoom(ZOOM_KEYS[event.key]);
    else (event.shiftKey ? pan : drag)(ARROWS[event.key]);
  };
}

// A mouse points by hovering, and a finger by tapping. `point` gets null when the mouse leaves.
function onPointing(element, point) {
  const ifMouse = (handle) => (event) => event.pointerType === "mouse" && handle(event);
  element.addEventListener("pointermove", ifMouse(point));
  element.addEventListener(
    "pointerleave",
    ifMouse(() => point(null)),
  );
  element.addEventListener("click", point);
}
