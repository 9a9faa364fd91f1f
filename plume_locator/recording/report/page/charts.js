// The gas maps, and the charts over time.

const MARGIN = { left: 48, right: 14, top: 8, bottom: 18 };
const CAPTION_HEIGHT = 20;
const TIME_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const sensorColour = (index) => ["#7db8ff", "#fdb842", "#ff7eb6", "#7ee0d6"][index] ?? `hsl(${index * 137.5} 70% 70%)`;

const mapImages = [...scene.maps].reverse().map(({ columns, cells }) => {
  const bytes = Uint8Array.from(atob(cells), (character) => character.charCodeAt(0));
  const image = new ImageData(columns, bytes.length / 2 / columns);
  for (let i = 0; i < bytes.length; i += 2) image.data.set([...gasRgb[bytes[i]], bytes[i + 1]], 2 * i);
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
});

function drawMap(canvas, image, { estimate }) {
  const pen = sketch(canvas);
  const scale = Math.min(pen.width / size[0], (pen.height - CAPTION_HEIGHT) / size[1]);
  const [width, height] = [size[0] * scale, size[1] * scale];
  const [left, bottom] = [(pen.width - width) / 2, (pen.height - CAPTION_HEIGHT + height) / 2];
  const project = ([x, y]) => [left + (x - low[0]) * scale, bottom - (y - low[1]) * scale];
  pen.text(canvas.getAttribute("aria-label"), [pen.width / 2, bottom + CAPTION_HEIGHT / 2]);
  pen.line(FLOOR.map(([x, y]) => project(corner(x, y, 0))), { fill: ink.floor });
  pen.context.clip();
  pen.context.save();
  pen.context.transform(1, 0, 0, -1, left, bottom); // the first row is the lowest y
  pen.context.drawImage(image, 0, 0, width, height);
  pen.context.restore();
  pen.polygons(footprints.map((outline) => outline.map(project)), { fill: ink.wall });
  if (estimate) {
    for (const look of [{ stroke: ink.panel, weight: 3.5 }, { stroke: ink.estimate, weight: 1.5 }]) {
      pen.circle(project(estimate.xyz), clamp(estimate.radius * scale, 5, 1e4), look);
    }
    pen.circle(project(estimate.xyz), 2, { fill: ink.estimate });
  }
  if (scene.truth) pen.cross(project(scene.truth), 2.5, ink.truth);
}

// Each series is a colour and points [t, height from 0 to 1]. The labels are spread evenly up the axis.
function drawChart(canvas, series, labels, now) {
  const pen = sketch(canvas);
  const end = scene.end || 1;
  const [width, height] = [pen.width - MARGIN.left - MARGIN.right, pen.height - MARGIN.top - MARGIN.bottom];
  const project = ([t, share]) => [MARGIN.left + (t / end) * width, MARGIN.top + (1 - share) * height];
  labels.forEach((label, index) => {
    const [from, to] = [0, end].map((t) => project([t, index / (labels.length - 1)]));
    pen.line([from, to], { stroke: ink.line });
    pen.text(label, [from[0] - 7, from[1]], "right");
  });
  for (const t of roundTicks(0, end, (70 * end) / Math.max(width, 70), scene.timed ? TIME_STEPS_S : undefined)) {
    pen.text(timeLabel(t), [project([t, 0])[0], pen.height - 6]);
  }
  const crowded = series.length > 4;
  for (const { colour, points, dotted } of series) {
    if (dotted) for (const point of points) pen.circle(project(point), 1.2, { fill: colour, alpha: 0.7 });
    else pen.line(points.map(project), { stroke: colour, weight: crowded ? 1 : 1.5, alpha: crowded ? 0.65 : 1 });
  }
  if (now >= scene.end) return;
  pen.line([[now, 0], [now, 1.05], [end, 1.05], [end, 0]].map(project), { fill: ink.panel, alpha: 0.7 });
  pen.line([[now, 0], [now, 1]].map(project), { stroke: ink.text });
}

const traces = scene.tracks.map((track, index) => ({
  colour: sensorColour(index),
  points: track.t.map((t, i) => [t, track.level[i]]),
  dotted: !scene.timed,
}));

// The radius and the error share a logarithmic axis of three decades.
const topDecade = Math.ceil(Math.log10(Math.max(...size) / 2));
const decadeLabels = [3, 2, 1, 0].map((below) => `${+(10 ** (topDecade - below)).toPrecision(1)} m`);
const overTime = (colour, metres) => ({
  colour,
  points: [...scene.steps, { t: scene.end, estimate: scene.estimate }].map(({ t, estimate }) => [
    Math.min(t, scene.end),
    clamp(1 + (Math.log10(metres(estimate)) - topDecade) / 3, 0, 1),
  ]),
});
const progress = [overTime(ink.estimate, ({ radius }) => radius)];
const error = ({ xyz }) => Math.hypot(...xyz.map((value, axis) => value - scene.truth[axis]));
if (scene.truth) progress.unshift(overTime(ink.truth, error));

function drawCharts(moment) {
  byId("maps").querySelectorAll("canvas").forEach((canvas, index) => drawMap(canvas, mapImages[index], moment));
  drawChart(byId("traces"), traces, scene.ticks, moment.t);
  if (scene.steps.length) drawChart(byId("progress"), progress, decadeLabels, moment.t);
}
