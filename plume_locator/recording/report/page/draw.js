// The scene, and drawing helpers for every panel.
"use strict";

const byId = (id) => document.getElementById(id);
const scene = JSON.parse(byId("scene").textContent);
const [low, high] = scene.box;
const size = high.map((value, axis) => value - low[axis]);
const outline = ([[x0, y0], [x1, y1]]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];
const footprints = scene.walls.map(outline);
const onPaper = () => document.documentElement.classList.contains("paper");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const style = getComputedStyle(document.documentElement);
const INKS = "panel floor unknown furniture wall line text muted estimate waypoint region alarm".split(" ");
const ink = Object.fromEntries(INKS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));

const gasRgb = Array.from({ length: 256 }, (_, index) => {
  const place = (index / 255) * (scene.palette.length - 1);
  const [from, to] = [scene.palette[Math.floor(place)], scene.palette[Math.ceil(place)]];
  return from.map((channel, i) => Math.round(channel + (to[i] - channel) * (place % 1)));
});
const gasColours = gasRgb.map((rgb) => `rgb(${rgb})`);
const gasColour = (level) => gasColours[Math.round(level * 255)];
function gasLabel(level) {
  const { high, range, unit } = scene.scale;
  const value = (high * Math.expm1(level * Math.log1p(range))) / range;
  return `${value.toLocaleString("en", { maximumSignificantDigits: 2 })} (${unit})`;
}

// Clears a canvas, and returns helpers that draw on it in CSS pixels.
function sketch(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = onPaper() ? 3 : devicePixelRatio;
  canvas.width = width * density;
  canvas.height = height * density;
  const context = canvas.getContext("2d");
  context.scale(density, density);
  Object.assign(context, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;

  function paint({ stroke, fill, weight = 1, alpha = 1, dash = [] }) {
    Object.assign(context, { strokeStyle: stroke, fillStyle: fill, lineWidth: weight, globalAlpha: alpha });
    context.setLineDash(dash);
    if (fill) context.fill();
    if (stroke) context.stroke();
    context.globalAlpha = 1;
  }
  function line(points, look) {
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
    paint(look);
  }
  // One path, so that neighbours leave no seams.
  function polygons(outlines, look) {
    context.beginPath();
    for (const [first, ...rest] of outlines) {
      context.moveTo(first[0], first[1]);
      for (const [x, y] of rest) context.lineTo(x, y);
      if (rest.length > 1) context.closePath();
    }
    paint(look);
  }
  function circle([x, y], radius, look) {
    context.beginPath();
    context.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
    paint(look);
  }
  function cross([x, y], arm, colour) {
    for (const look of [
      { stroke: ink.panel, weight: 4 },
      { stroke: colour, weight: 1.8 },
    ]) {
      line(
        [
          [x - arm, y - arm],
          [x + arm, y + arm],
        ],
        look,
      );
      line(
        [
          [x - arm, y + arm],
          [x + arm, y - arm],
        ],
        look,
      );
    }
  }
  function text(words, [x, y], align = "center", colour = ink.muted) {
    Object.assign(context, { textAlign: align, fillStyle: colour, strokeStyle: ink.panel, lineWidth: 3 });
    context.setLineDash([]);
    context.strokeText(words, x, y);
    context.fillText(words, x, y);
  }
  // Runs `drawInside`, which cannot paint outside the outlines.
  function within(outlines, drawInside) {
    context.save();
    polygons(outlines, {});
    context.clip();
    drawInside();
    context.restore();
  }
  return { context, width, height, line, polygons, circle, cross, text, within };
}

const shortened = (name, most) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);

// Multiples of a round step that lie between two values.
function roundTicks(from, to, roughStep, steps) {
  steps ??= [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(roughStep)));
  const step = steps.find((candidate) => candidate >= roughStep) ?? roughStep;
  const first = Math.ceil(from / step - 1e-6);
  const count = Math.floor(to / step + 1e-6) - first + 1;
  return Array.from({ length: count }, (_, i) => +((first + i) * step).toPrecision(12));
}

function timeLabel(t) {
  if (!scene.timed) return Math.round(t).toLocaleString("en");
  const seconds = Math.round(t);
  const pad = (value) => String(Math.floor(value)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60)];
  return `${scene.end < 3600 ? minutes : `${hours}:${pad(minutes % 60)}`}:${pad(seconds % 60)}`;
}

// The last of a track's readings up to time t, or -1.
const indexAt = (track, t) => track.t.findLastIndex((stamp) => stamp <= t + 0.01);
const eventsAt = (t) => scene.watch?.events.filter(({ from, to }) => from <= t && t <= to) ?? [];

// What was known at time t. The final result rests on every reading, so it shows only at the end.
function momentAt(t) {
  const over = t >= scene.end;
  const steps = scene.steps.filter((step) => over || step.t <= t);
  const regions = steps.findLast((step) => step.regions.length)?.regions ?? [];
  const isGoingOn = ({ number }) => eventsAt(t).some((event) => event.number === number);
  const isInformative = ({ radius }) => radius < Math.max(...size) / 2;
  const sources = scene.watch ? scene.sources.filter(isGoingOn) : (steps.at(-1)?.sources.filter(isInformative) ?? []);
  return { t, over, steps, regions, sources: over ? scene.sources : sources };
}
