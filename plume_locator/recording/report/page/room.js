// The rotatable 3D view.

const HOME_VIEW = { yaw: size[0] >= size[1] ? -0.42 : -1.15, pitch: 0.56, zoom: 1 };
const view = { ...HOME_VIEW };
const corner = (x, y, z) => [x, y, z].map((far, axis) => (far ? high : low)[axis]);
const FLOOR = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]];
const onFloor = ([x, y]) => [x, y, low[2]];

// A function from a point to [x, y, depth, pixels per metre], such that the room fills the canvas.
function camera(width, height) {
  const distance = 2.2 * Math.hypot(...size);
  const [cosYaw, sinYaw, cosPitch, sinPitch] = [view.yaw, view.pitch].flatMap((a) => [Math.cos(a), Math.sin(a)]);
  function unscaled(point) {
    const [x, y, z] = point.map((value, axis) => value - low[axis] - size[axis] / 2);
    const [right, away] = [x * cosYaw - y * sinYaw, x * sinYaw + y * cosYaw];
    const depth = away * cosPitch - z * sinPitch;
    const shrink = distance / (distance + depth);
    return [right * shrink, -(away * sinPitch + z * cosPitch) * shrink, depth, shrink];
  }
  const outline = FLOOR.flatMap(([x, y]) => [corner(x, y, 0), corner(x, y, 1)]).map(unscaled);
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((pick) => pick(...outline.map((p) => p[axis]))));
  const fit = Math.min((width - 90) / (ranges[0][1] - ranges[0][0]), (height - 30) / (ranges[1][1] - ranges[1][0]));
  const scale = fit * view.zoom;
  // Zooming closes in on the estimate.
  const target = unscaled(scene.estimate.xyz);
  const pull = scene.estimate.status === "no_gas" ? 0 : Math.max(0, 1 - 1 / view.zoom);
  const middle = ranges.map(([from, to], axis) => ((from + to) / 2) * (1 - pull) + target[axis] * pull);
  return (point) => {
    const [x, y, depth, shrink] = unscaled(point);
    return [width / 2 + (x - middle[0]) * scale, height / 2 - 10 + (y - middle[1]) * scale, depth, shrink * scale];
  };
}

function drawWalls(pen, project) {
  const depthOf = (...corners) => corners.reduce((sum, [x, y]) => sum + project(corner(x, y, 0))[2], 0);
  for (let side = 0; side < 4; side++) {
    const [a, b] = [FLOOR[side], FLOOR[side + 1]];
    if (depthOf(a, b) < depthOf(FLOOR[(side + 2) % 4], FLOOR[(side + 3) % 4])) continue;
    const wall = [corner(...a, 0), corner(...a, 1), corner(...b, 1), corner(...b, 0)].map(project);
    pen.line(wall, { fill: ink.floor, alpha: 0.4 });
    pen.line(wall, { stroke: ink.line });
  }
  pen.line(FLOOR.map(([x, y]) => project(corner(x, y, 0))), { fill: ink.floor, stroke: ink.line });
}

// The plan has no heights. Its walls are drawn low, so that they hide nothing.
function drawFloorPlan(pen, project) {
  const top = ([x, y]) => [x, y, low[2] + Math.min(0.25, size[2])];
  const sides = footprints.flatMap((outline) =>
    outline.map((a, i) => [onFloor(a), onFloor(outline[(i + 1) % 4]), top(outline[(i + 1) % 4]), top(a)].map(project)),
  );
  const facing = sides.filter(([a, b]) => a[0] < b[0]);
  pen.polygons(facing, { fill: ink.wall, alpha: 0.45 });
  pen.polygons(footprints.map((outline) => outline.map(top).map(project)), { fill: ink.wall });
}

function drawAxes(pen, project) {
  for (const axis of [0, 1]) {
    const other = 1 - axis;
    const at = (along, across) => project(onFloor(axis ? [across, along] : [along, across]));
    const middle = low[axis] + size[axis] / 2;
    const outwards = at(middle, low[other])[2] < at(middle, high[other])[2] ? -1 : 1;
    const edge = outwards < 0 ? low[other] : high[other];
    const beyond = (pixels) => edge + (outwards * pixels) / at(middle, edge)[3];
    for (const tick of roundTicks(low[axis], high[axis], Math.max(...size) / (Math.abs(middle) > 1e4 ? 4 : 12))) {
      pen.line([at(tick, low[other]), at(tick, high[other])], { stroke: ink.line });
      pen.text(tick, at(tick, beyond(18)));
    }
    pen.text(`${"xy"[axis]} (m)`, at(middle, beyond(52)));
  }
  const [post] = FLOOR.map(([x, y]) => corner(x, y, 0)).sort((a, b) => project(a)[0] - project(b)[0]);
  const up = (z) => project([post[0], post[1], z]);
  const pixels = Math.max(up(low[2])[1] - up(high[2])[1], 1);
  for (const tick of roundTicks(low[2] + (10 * size[2]) / pixels, high[2], (18 * size[2]) / pixels)) {
    pen.text(`${tick} m`, [up(tick)[0] - 7, up(tick)[1]], "right");
  }
}

function drawReadings(pen, project, t) {
  const marks = [];
  for (const track of scene.tracks) {
    const count = track.t.findLastIndex((stamp) => stamp <= t + 0.01) + 1;
    if (!count) continue;
    const [points, latest] = [track.xyz.slice(0, count), track.xyz[count - 1]];
    if (track.kind === "path") pen.line(points.map(onFloor).map(project), { stroke: "#000", alpha: 0.22, weight: 2 });
    if (track.kind !== "points") {
      pen.line([project(onFloor(latest)), project(latest)], { stroke: ink.muted, alpha: 0.45 });
      // At the end a fixed sensor shows its whole record, not its last moment.
      const whole = track.kind === "fixed" && t >= scene.end;
      const level = whole ? track.level.reduce((sum, value) => sum + value) / count : track.level[count - 1];
      marks.push({ at: project(latest), level, radius: track.kind === "fixed" ? 4 + 8 * level : 4 });
    }
    if (track.kind === "fixed") continue;
    points.map(project).forEach((at, i, projected) => {
      const level = track.level[i];
      marks.push(track.kind === "path" ? { at, level, from: projected[Math.max(i - 1, 0)] } : { at, level });
    });
  }
  for (const { at, from, level, radius } of marks.sort((a, b) => b.at[2] - a.at[2])) {
    if (from) pen.line([from, at], { stroke: gasColour(level), weight: 1.6 + 3 * level });
    else if (radius) pen.circle(at, radius, { fill: gasColour(level), stroke: ink.muted });
    else pen.circle(at, 1.3 + 3.2 * level, { fill: gasColour(level), alpha: 0.45 + 0.55 * level });
  }
}

function drawPlan(pen, project, { steps, regions, over }) {
  for (const { waypoint } of steps) if (waypoint) pen.circle(project(waypoint), 2, { fill: ink.waypoint, alpha: 0.8 });
  const next = steps.at(-1)?.waypoint;
  if (next && !over) pen.circle(project(next), 7, { stroke: ink.waypoint, weight: 1.5 });
  for (const [x, y] of regions.map(project)) {
    pen.line([[x, y - 5], [x + 5, y], [x, y + 5], [x - 5, y], [x, y - 5]], { stroke: ink.region, weight: 1.5 });
  }
}

function drawEstimate(pen, project, { xyz, radius }) {
  const at = project(xyz);
  const shown = Math.min(radius, Math.hypot(...size));
  const equator = Array.from({ length: 49 }, (_, i) => (i * Math.PI) / 24).map((angle) => [
    xyz[0] + shown * Math.cos(angle), xyz[1] + shown * Math.sin(angle), xyz[2],
  ]);
  pen.line([project(onFloor(xyz)), at], { stroke: ink.estimate, dash: [2, 4] });
  pen.circle(project(onFloor(xyz)), 2, { fill: ink.estimate });
  pen.circle(at, shown * at[3], { fill: ink.estimate, alpha: 0.12 });
  pen.circle(at, shown * at[3], { stroke: ink.estimate, weight: 1.4 });
  pen.line(equator.map(project), { stroke: ink.estimate, alpha: 0.45 });
  pen.circle(at, 4.5, { fill: ink.estimate, stroke: ink.panel, weight: 1.5 });
}

function drawWind(pen, project) {
  const middle = low.map((value, axis) => value + size[axis] / 2);
  const [from, to] = [middle, middle.map((value, axis) => value + (scene.wind[axis] ?? 0) * 1e-3)].map(project);
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const point = (length, turn = 0) => [26 + length * Math.cos(angle + turn), 26 + length * Math.sin(angle + turn)];
  pen.line([point(-16), point(16), point(10, 0.45), point(16), point(10, -0.45)], { stroke: ink.text, weight: 1.5 });
  pen.text(`Mean wind ${Math.hypot(...scene.wind).toFixed(2)} m/s`, [52, 26], "left");
}

function drawRoom(moment) {
  const pen = sketch(byId("room"));
  const project = camera(pen.width, pen.height);
  drawWalls(pen, project);
  drawAxes(pen, project);
  drawFloorPlan(pen, project);
  drawReadings(pen, project, moment.t);
  drawPlan(pen, project, moment);
  if (moment.estimate) drawEstimate(pen, project, moment.estimate);
  if (scene.truth) pen.cross(project(scene.truth), 4, ink.truth);
  if (scene.wind) drawWind(pen, project);
}
