// The charts over time. A few sensors share one axis; more, and those of a watch, get a named lane each.

const TIME_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];
const SENSOR_COLOURS = ["#1f6fde", "#d97706", "#be185d", "#39425a"];
const inLanes = Boolean(scene.watch) || scene.tracks.length > SENSOR_COLOURS.length;
const eventLanes = scene.watch ? 1 : 0;
const laneCount = scene.tracks.length + eventLanes;
const LANE_HEIGHT = clamp(Math.floor(900 / laneCount), 3, laneCount > 12 ? 16 : 26);
const MARGIN = { left: 48, lanesLeft: 96, right: 14, top: 8, bottom: 32 };

function chartFrame({ id, clientWidth, clientHeight }) {
  const left = inLanes && id === "traces" ? MARGIN.lanesLeft : MARGIN.left;
  const end = scene.end || 1;
  const [width, height] = [clientWidth - left - MARGIN.right, clientHeight - MARGIN.top - MARGIN.bottom];
  const project = ([t, share]) => [left + (t / end) * width, MARGIN.top + (1 - share) * height];
  const read = ([x, y]) => [clamp((x - left) / width, 0, 1) * scene.end, 1 - (y - MARGIN.top) / height];
  return { end, width, project, read };
}

function drawChart(canvas, now, drawContents) {
  const pen = sketch(canvas);
  const { end, width, project } = chartFrame(canvas);
  for (const t of roundTicks(
    0,
    end,
    Math.max((70 * end) / Math.max(width, 70), 1),
    scene.timed ? TIME_STEPS_S : undefined,
  )) {
    pen.line(
      [
        [t, 0],
        [t, 1],
      ].map(project),
      { stroke: ink.line },
    );
    pen.text(timeLabel(t), [project([t, 0])[0], pen.height - 22]);
  }
  const axis = scene.timed
    ? `Time (${scene.end < 3600 ? "min:s" : "h:min:s"})`
    : "Reading number (the file has no times)";
  pen.text(axis, [project([end / 2, 0])[0], pen.height - 7]);
  drawContents(pen, project);
  if (now >= scene.end) return;
  pen.line(
    [
      [now, 0],
      [now, 1.05],
      [end, 1.05],
      [end, 0],
    ].map(project),
    { fill: ink.panel, alpha: 0.75 },
  );
  pen.line(
    [
      [now, 0],
      [now, 1],
    ].map(project),
    { stroke: ink.text },
  );
}

// Each series is a colour and points [t, height from 0 to 1]. The labels are spread evenly up the axis.
function drawSeries(pen, project, series, labels) {
  labels.forEach((label, index) => {
    const [from, to] = [0, scene.end || 1].map((t) => project([t, index / (labels.length - 1)]));
    pen.line([from, to], { stroke: ink.line });
    pen.text(label, [from[0] - 7, from[1]], "right");
  });
  for (const { colour, points, alpha = 1 } of series) {
    if (scene.timed) pen.line(points.map(project), { stroke: colour, weight: 1.4, alpha });
    else for (const point of points) pen.circle(project(point), 1.2, { fill: colour, alpha: 0.7 * alpha });
  }
}

function drawLanes(pen, project, chosen) {
  const inLane =
    (lane) =>
    ([t, share]) =>
      project([t, 1 - (lane + 1 - share) / laneCount]);
  const band = (lane, from, to) =>
    outline([
      [from, 0],
      [Math.max(to, from + scene.end / 400), 0.9],
    ]).map(inLane(lane));
  const name = (lane, words, colour) =>
    pen.text(words, [MARGIN.lanesLeft - 7, inLane(lane)([0, 0.45])[1]], "right", colour);
  if (scene.watch) name(0, "Events", ink.alarm);
  for (const { number, from, to } of scene.watch?.events ?? []) {
    pen.polygons(
      [
        outline([
          [from, 0],
          [to, 1],
        ]).map(project),
      ],
      { fill: ink.alarm, alpha: 0.08 },
    );
    pen.polygons([band(0, from, to)], { fill: ink.alarm });
    pen.text(number, inLane(0)([(from + to) / 2, 0.45]), "center", ink.text);
  }
  scene.tracks.forEach((track, index) => {
    const [lane, toPixel] = [index + eventLanes, inLane(index + eventLanes)];
    if (track === chosen) pen.polygons([band(lane, 0, scene.end)], { fill: ink.waypoint, alpha: 0.18 });
    const shades = pen.context.createLinearGradient(...toPixel([0, 0]), ...toPixel([0, 0.95]));
    scene.palette.forEach((rgb, stop) => shades.addColorStop(stop / (scene.palette.length - 1), `rgb(${rgb})`));
    const points = track.t.map((t, i) => [t, 0.95 * track.level[i]]);
    pen.line([[track.t[0], 0], ...points, [track.t.at(-1), 0]].map(toPixel), { fill: shades });
    pen.line(points.map(toPixel), { stroke: ink.wall, weight: 0.6 });
    if (LANE_HEIGHT >= 11 || track === chosen)
      name(lane, shortened(track.name, 13), track === chosen ? ink.waypoint : ink.text);
  });
  for (const { track, from, to } of scene.watch?.silences ?? []) {
    pen.polygons([band(track + eventLanes, from, to)], { fill: ink.unknown });
    if (to - from > scene.end / 12) pen.text("silent", inLane(track + eventLanes)([(from + to) / 2, 0.45]));
  }
}

// The radius and the error share a logarithmic axis of three decades.
const topDecade = Math.ceil(Math.log10(Math.max(...size) / 2));
const decadeLabels = [3, 2, 1, 0].map((below) => `${+(10 ** (topDecade - below)).toPrecision(1)} m`);
const overTime = (colour, metres) => ({
  colour,
  points: [...scene.steps, { t: scene.end, sources: scene.sources }]
    .filter(({ sources }) => sources.length)
    .map(({ t, sources }) => [
      Math.min(t, scene.end),
      clamp(1 + (Math.log10(metres(sources[0])) - topDecade) / 3, 0, 1),
    ]),
});
const progress = [overTime(ink.estimate, ({ radius }) => radius)];
const error = ({ xyz }) =>
  Math.min(...scene.truth.map((truth) => Math.hypot(...xyz.map((value, axis) => value - truth[axis]))));
if (scene.truth) progress.unshift(overTime(ink.text, error));

function drawCharts({ t: now, chosen }) {
  const traces = () =>
    scene.tracks.map((track, index) => ({
      colour: SENSOR_COLOURS[index],
      points: track.t.map((t, i) => [t, track.level[i]]),
      alpha: chosen && chosen !== track ? 0.25 : 1,
    }));
  drawChart(byId("traces"), now, (pen, project) =>
    inLanes ? drawLanes(pen, project, chosen) : drawSeries(pen, project, traces(), scene.ticks),
  );
  if (byId("progress"))
    drawChart(byId("progress"), now, (pen, project) => drawSeries(pen, project, progress, decadeLabels));
}

// The sensor at a pixel, if any, and what can be read there.
function readTraces(pixel) {
  const [t, share] = chartFrame(byId("traces")).read(pixel);
  const index = (track) => Math.max(indexAt(track, t), 0);
  const gap = (track) => Math.abs((track.level[index(track)] ?? Infinity) - share);
  const lane = Math.floor((1 - share) * laneCount) - eventLanes;
  const track = inLanes ? scene.tracks[lane] : scene.tracks.toSorted((a, b) => gap(a) - gap(b))[0];
  const when = scene.timed ? timeLabel(t) : `reading ${timeLabel(t)}`;
  const lines = eventsAt(t).map(({ number, from, to }) => `Event ${number}: ${timeLabel(from)} to ${timeLabel(to)}`);
  if (!track?.t.length) return { track, lines: track ? [track.name, "No usable readings"] : lines };
  const place = track.place ?? `(${track.xyz[index(track)].map((value) => value.toFixed(2)).join(", ")}) m`;
  return { track, lines: [track.name, place, `${gasLabel(track.level[index(track)])} at ${when}`, ...lines] };
}
