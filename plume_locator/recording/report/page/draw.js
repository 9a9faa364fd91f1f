// The scene, and drawing helpers for every panel.
"use strict";

const byId = (id) => document.getElementById(id);
const scene = JSON.parse(byId("scene").textContent);
const [low, high] = scene.box;
const size = high.map((value, axis) => value - low[axis]);
const footprints = scene.walls.map(([[x0, y0], [x1, y1]]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const style = getComputedStyle(document.documentElement);
const ink = Object.fromEntries(
  ["panel", "floor", "wall", "line", "text", "muted", "estimate", "truth", "waypoint", "region"].map((name) => [
    name,
    style.getPropertyValue(`--${name}`).trim(),
  ]),
);

const gasRgb = Array.from({ length: 256 }, (_, index) => {
  const place = (index / 255) * (scene.palette.length - 1);
  const [from, to] = [scene.palette[Math.floor(place)], scene.palette[Math.ceil(place)]];
  return from.map((channel, i) => Math.round(channel + (to[i] - channel) * (place % 1)));
});
const gasColours = gasRgb.map((rgb) => `rgb(${rgb})`);
const gasColour = (level) => gasColours[Math.round(level * 255)];

// Clears a canvas, and returns helpers that draw on it in CSS pixels.
function sketch(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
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
    }
    paint(look);
  }
  function circle([x, y], radius, look) {
    context.beginPath();
    context.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
    paint(look);
  }
  function cross([x, y], arm, colour) {
    for (const look of [{ stroke: ink.panel, weight: 4 }, { stroke: colour, weight: 1.8 }]) {
      line([[x - arm, y - arm], [x + arm, y + arm]], look);
      line([[x - arm, y + arm], [x + arm, y - arm]], look);
    }
  }
  function text(words, [x, y], align = "center", colour = ink.muted) {
    Object.assign(context, { textAlign: align, fillStyle: colour });
    context.fillText(words, x, y);
  }
  return { context, width, height, line, polygons, circle, cross, text };
}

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

// What the search knew at time t.
function momentAt(t) {
  const over = t >= scene.end;
  const steps = scene.steps.filter((step) => over || step.t <= t);
  const estimate = over || !scene.steps.length ? scene.estimate : steps.at(-1)?.estimate;
  const informative = estimate && estimate.status !== "no_gas" && (over || estimate.radius < Math.max(...size) / 2);
  const regions = steps.findLast((step) => step.regions.length)?.regions ?? [];
  return { t, over, steps, regions, estimate: informative ? estimate : null };
}
