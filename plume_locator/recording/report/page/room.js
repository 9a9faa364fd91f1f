// The rotatable 3D view.

const ROOM_HOME = { yaw: size[0] >= size[1] ? -0.42 : -1.15, pitch: 0.56, zoom: 1, shift: [0, 0] };
const roomView = { ...ROOM_HOME };
const corner = (x, y, z) => [x, y, z].map((far, axis) => (far ? high : low)[axis]);
const FLOOR = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
  [0, 0],
];
const onFloor = ([x, y]) => [x, y, low[2]];

// A function from a point to [x, y, depth, pixels per metre], such that the room fills the canvas.
function camera(width, height) {
  const view = onPaper() ? ROOM_HOME : roomView;
  const distance = 2.2 * Math.hypot(...size);
  const [cosYaw, sinYaw, cosPitch, sinPitch] = [view.yaw, view.pitch].flatMap((a) => [Math.cos(a), Math.sin(a)]);
  function unscaled(point) {
    const [x, y, z] = point.map((value, axis) => value - low[axis] - size[axis] / 2);
    const [right, away] = [x * cosYaw - y * sinYaw, x * sinYaw + y * cosYaw];
    const depth = away * cosPitch - z * sinPitch;
    const shrink = distance / (distance + depth);
    return [right * shrink, -(away * sinPitch + z * cosPitch) * shrink, depth, shrink];
  }
  const hull = FLOOR.flatMap(([x, y]) => [corner(x, y, 0), corner(x, y, 1)]).map(unscaled);
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((pick) => pick(...hull.map((p) => p[axis]))));
  const fit = Math.min((width - 90) / (ranges[0][1] - ranges[0][0]), (height - 50) / (ranges[1][1] - ranges[1][0]));
  const scale = fit * view.zoom;
  const middle = ranges.map(([from, to], axis) => (from + to) / 2 - view.shift[axis] / scale);
  return (point) => {
    const [x, y, depth, shrink] = unscaled(point);
    return [width / 2 + (x - middle[0]) * scale, height / 2 + (y - middle[1]) * scale, depth, shrink * scale];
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
  pen.line(
    FLOOR.map(([x, y]) => project(corner(x, y, 0))),
    { fill: ink.floor, stroke: ink.line },
  );
}

// The plan has no heights. Its walls are drawn low, so that they hide nothing.
function drawFloorPlan(pen, project) {
  const top = ([x, y]) => [x, y, low[2] + Math.min(0.25, size[2])];
  const sides = footprints.flatMap((ring) =>
    ring.map((a, i) => [onFloor(a), onFloor(ring[(i + 1) % 4]), top(ring[(i + 1) % 4]), top(a)].map(project)),
  );
  const facing = sides.filter(([a, b]) => a[0] < b[0]);
  pen.polygons(facing, { fill: ink.wall, alpha: 0.45 });
  pen.polygons(
    footprints.map((ring) => ring.map(top).map(project)),
    { fill: ink.furniture },
  );
}

function drawAxes(pen, project) {
  for (const axis of [0, 1]) {
    const other = 1 - axis;
    const at = (along, across) => project(onFloor(axis ? [across, along] : [along, across]));
    const middle = low[axis] + size[axis] / 2;
    const outwards = at(middle, low[other])[2] < at(middle, high[other])[2] ? -1 : 1;
    const edge = outwards < 0 ? low[other] : high[other];
    const beyond = (pixels) => edge + (outwards * pixels) / at(middle, edge)[3];
    for (const tick of roundTicks(low[axis], high[axis], Math.max(...size) / (Math.abs(middle) > 1e4 ? 2 : 6))) {
      pen.line([at(tick, low[other]), at(tick, high[other])], { stroke: ink.line });
      pen.text(tick, at(tick, beyond(14)));
    }
    pen.text(`${"xy"[axis]} (m)`, at(middle, beyond(42)));
  }
  const [post] = FLOOR.map(([x, y]) => corner(x, y, 0)).sort((a, b) => project(a)[0] - project(b)[0]);
  const up = (z) => project([post[0], post[1], z]);
  const pixels = Math.max(up(low[2])[1] - up(high[2])[1], 1);
  for (const tick of roundTicks(low[2] + (10 * size[2]) / pixels, high[2], (18 * size[2]) / pixels)) {
    pen.text(`${tick} m`, [up(tick)[0] - 7, up(tick)[1]], "right");
  }
}

function drawStems(pen, project, t) {
  for (const track of scene.tracks) {
    const at = track.kind === "points" ? null : placeAt(track, t);
    if (at) pen.line([project(onFloor(at)), project(at)], { stroke: ink.muted, alpha: 0.45 });
  }
}

function drawWaypoints(pen, project, { steps, regions, over }) {
  for (const { waypoint } of steps) if (waypoint) pen.circle(project(waypoint), 2, { fill: ink.waypoint, alpha: 0.8 });
  const latest = new Map(steps.map(({ robot, waypoint }) => [robot, waypoint]));
  for (const next of latest.values()) if (next && !over) pen.circle(project(next), 7, { stroke: ink.waypoint, weight: 1.5 });
  for (const [x, y] of regions.map(project)) {
    pen.line(
      [
        [x, y - 5],
        [x + 5, y],
        [x, y + 5],
        [x - 5, y],
        [x, y - 5],
      ],
      { stroke: ink.region, weight: 1.5 },
    );
  }
}

function drawSphere(pen, project, { xyz, radius }, moment) {
  const at = project(xyz);
  const shown = Math.min(radius, Math.hypot(...size));
  const equator = Array.from({ length: 49 }, (_, i) => (i * Math.PI) / 24).map((angle) => [
    xyz[0] + shown * Math.cos(angle),
    xyz[1] + shown * Math.sin(angle),
    xyz[2],
  ]);
  pen.line([project(onFloor(xyz)), at], { stroke: ink.estimate, dash: [2, 4] });
  pen.line(equator.map(project), { stroke: ink.estimate, alpha: 0.45 });
  drawSource(pen, at, shown * at[3], moment);
}

function drawBox(pen, project, [from, to]) {
  const ring = (z) => FLOOR.map(([x, y]) => project([(x ? to : from)[0], (y ? to : from)[1], z]));
  const [base, lid] = [ring(from[2]), ring(to[2])];
  for (const line of [base, lid, ...base.map((at, i) => [at, lid[i]])])
    pen.line(line, { stroke: ink.waypoint, weight: 1.5 });
}

function drawRoom(moment) {
  const pen = sketch(byId("room"));
  const project = camera(pen.width, pen.height);
  drawWalls(pen, project);
  drawAxes(pen, project);
  drawFloorPlan(pen, project);
  drawStems(pen, project, moment.t);
  drawReadings(pen, project, moment, 0.7);
  drawSensors(pen, (track) => project(track.xyz[0]), moment, 4);
  drawWaypoints(pen, project, moment);
  drawRobot(pen, (at) => project(onFloor(at)), moment, 5);
  for (const source of moment.sources) drawSphere(pen, project, source, moment);
  for (const { corners } of moment.over ? scene.likeliest : []) drawBox(pen, project, corners);
  for (const truth of scene.truth ?? []) pen.cross(project(truth), 3, ink.text);
}
