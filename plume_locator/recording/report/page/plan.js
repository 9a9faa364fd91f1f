// The floor plan.

const PLAN_MARGIN = { left: 50, right: 6, top: 6, bottom: 34 };
const PLAN_HOME = { zoom: 1, shift: [0, 0] };
const planView = { ...PLAN_HOME };
const SENSOR_RADIUS = 6;
const MOST_NAMED_ON_PLAN = 12;
const KEEP_OUT_COLOUR = "#c62828";

const unpacked = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
function picture({ rows, columns }, rgba) {
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  const image = new ImageData(columns, rows);
  for (let cell = 0; cell < rows * columns; cell++) image.data.set(rgba(cell), 4 * cell);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
const gasMaps = scene.maps.map((map) => {
  const [level, nearness] = [map.level, map.nearness].map(unpacked);
  return { ...map, level, nearness, image: picture(map, (cell) => [...gasRgb[level[cell]], 0.75 * nearness[cell]]) };
});

// Marching squares: the short lines along which a raster's values cross a level.
function contour({ rows, columns, low: [x0, y0], cell }, values, level) {
  const lines = [];
  for (let row = 0; row < rows - 1; row++) {
    for (let column = 0; column < columns - 1; column++) {
      const square = outline([
        [column, row],
        [column + 1, row + 1],
      ]).map(([x, y]) => [x, y, values[y * columns + x] - level]);
      const crossings = square.flatMap(([x, y, here], side) => {
        const [nextX, nextY, there] = square[(side + 1) % 4];
        const part = here / (here - there);
        const at = [x0 + (x + part * (nextX - x) + 0.5) * cell, y0 + (y + part * (nextY - y) + 0.5) * cell];
        return here < 0 === there < 0 ? [] : [at];
      });
      while (crossings.length) lines.push(crossings.splice(0, 2));
    }
  }
  return lines;
}
const likely = scene.likely && { ...scene.likely, share: unpacked(scene.likely.share) };
if (likely) {
  likely.image = picture(likely, (cell) => [
    0,
    184,
    160,
    likely.share[cell] < 0.95 * 255 ? 70 - 0.2 * likely.share[cell] : 0,
  ]);
  likely.contours = [0.5, 0.95].flatMap((share) => contour(likely, likely.share, share * 255));
}

function cellAt({ rows, columns, low: corner, cell }, at) {
  const [column, row] = at.map((value, axis) => Math.floor((value - corner[axis]) / cell));
  return column >= 0 && column < columns && row >= 0 && row < rows ? row * columns + column : -1;
}

function planFrame() {
  const { clientWidth, clientHeight } = byId("plan");
  const { zoom, shift } = onPaper() ? PLAN_HOME : planView;
  const { left, top } = PLAN_MARGIN;
  const [right, bottom] = [clientWidth - PLAN_MARGIN.right, clientHeight - PLAN_MARGIN.bottom];
  const scale = 0.97 * zoom * Math.min((right - left) / size[0], (bottom - top) / size[1]);
  const x0 = (left + right - size[0] * scale) / 2 + shift[0];
  const y0 = (top + bottom + size[1] * scale) / 2 + shift[1];
  const project = ([x, y]) => [x0 + (x - low[0]) * scale, y0 - (y - low[1]) * scale];
  const metres = ([x, y]) => [low[0] + (x - x0) / scale, low[1] - (y - y0) / scale];
  // Sensors above one another are set out in a column, the highest on top.
  function spotOf(track) {
    const [x, y] = project(track.xyz[0]);
    const mast = masts.get(track);
    return [x, y - (mast.indexOf(track) - (mast.length - 1) / 2) * (2 * SENSOR_RADIUS + 1)];
  }
  return { left, top, right, bottom, scale, project, metres, spotOf };
}
const masts = new Map(
  fixedTracks.map((track) => {
    const isAbove = ({ xyz: [[x, y]] }) => Math.hypot(x - track.xyz[0][0], y - track.xyz[0][1]) < size[0] / 200;
    return [track, fixedTracks.filter(isAbove).sort((a, b) => a.xyz[0][2] - b.xyz[0][2])];
  }),
);

function drawPlanAxes(pen, { left, top, right, bottom, scale, project, metres }) {
  const [from, to] = [
    [left, bottom],
    [right, top],
  ].map(metres);
  for (const tick of roundTicks(from[0], to[0], (Math.abs(from[0]) > 1e4 ? 80 : 40) / scale)) {
    const [x] = project([tick, 0]);
    pen.line(
      [
        [x, top],
        [x, bottom + 3],
      ],
      { stroke: ink.line },
    );
    pen.text(tick, [x, bottom + 11]);
  }
  for (const tick of roundTicks(from[1], to[1], 40 / scale)) {
    const [, y] = project([0, tick]);
    pen.line(
      [
        [left - 3, y],
        [right, y],
      ],
      { stroke: ink.line },
    );
    if (y > top + 18) pen.text(tick, [left - 6, y], "right");
  }
  pen.text("x (m)", [right, bottom + 26], "right");
  pen.text("y (m)", [left - 6, top + 5], "right");
}

function drawRaster(pen, { project, scale }, { image, low: corner, cell }) {
  pen.context.save();
  pen.context.transform(cell * scale, 0, 0, -cell * scale, ...project(corner)); // the first row is the lowest y
  pen.context.drawImage(image, 0, 0);
  pen.context.restore();
}

function drawHatching(pen) {
  const lines = roundTicks(0, pen.width + pen.height, 9, [9]).map((x) => [
    [x, 0],
    [x - pen.height, pen.height],
  ]);
  pen.polygons(lines, { stroke: ink.muted, alpha: 0.55 });
}

function drawWind(pen, { left, top }) {
  const angle = Math.atan2(-scene.wind[1], scene.wind[0]);
  const point = (length, turn = 0) => [
    left + 18 + length * Math.cos(angle + turn),
    top + 18 + length * Math.sin(angle + turn),
  ];
  pen.line([point(-13), point(13), point(7, 0.55), point(13), point(7, -0.55)], { stroke: ink.text, weight: 1.5 });
  pen.text(`Mean wind ${Math.hypot(...scene.wind).toFixed(2)} m/s`, [left + 38, top + 18], "left", ink.text);
}

function sourceLabel({ number, radius, rate }, brief = false) {
  const name = scene.watch || scene.sources.length > 1 ? `${scene.noun} ${number}` : scene.noun;
  return brief ? `${number}` : [name, `±${radius.toFixed(2)} m`, rate].filter(Boolean).join(" · ");
}

// Each label takes the first free line near its place, clear of the marks. The first ones matter most.
function drawLabels(pen, { left, right, top }, labels, marks) {
  const taken = marks.map(([middle, line]) => ({ middle, line, half: 9 }));
  for (const {
    words,
    at: [x, y],
    colour,
  } of labels) {
    if (x < left || x > right) continue;
    const half = pen.context.measureText(words).width / 2 + 2;
    const middle = clamp(x, left + half, right - half);
    const isFree = (line) =>
      taken.every((box) => Math.abs(box.middle - middle) > box.half + half || Math.abs(box.line - line) > 14);
    const line = [0, -15, 15, 30, 45].map((down) => y + down).find((line) => line > top + 7 && isFree(line));
    if (line === undefined) continue;
    taken.push({ middle, half, line });
    pen.polygons(
      [
        outline([
          [middle - half, line - 7],
          [middle + half, line + 7],
        ]),
      ],
      { fill: ink.panel, alpha: 0.85 },
    );
    pen.text(words, [middle, line], "center", colour);
  }
}

const isLikeliest = (name) => scene.likeliest.some((each) => each.name === name);
const likeliestFirst = scene.candidates.toSorted((a, b) => isLikeliest(b.name) - isLikeliest(a.name));

function planLabels({ project, scale, spotOf, top }, { sources }) {
  const below = ([x, y], pixels) => [x, y + pixels];
  const named = fixedTracks.length <= MOST_NAMED_ON_PLAN ? fixedTracks : [];
  return [
    ...sources.map((source) => {
      const [at, radius] = [project(source.xyz), source.radius * scale];
      return {
        words: sourceLabel(source, sources.length > MOST_SOURCES_IN_FULL),
        at: below(at, sources.length <= MOST_SOURCES_IN_FULL && at[1] - radius > top + 24 ? -radius - 15 : -15),
        colour: ink.estimate,
      };
    }),
    ...named.map((track) => ({
      words: shortened(track.name, 18),
      at: below(spotOf(masts.get(track)[0]), 15),
      colour: ink.text,
    })),
    ...likeliestFirst.map(({ name, corners: [[x0, y0], [x1]] }) => ({
      words: shortened(name, 18),
      at: below(project([(x0 + x1) / 2, y0]), 13),
      colour: ink.waypoint,
    })),
  ];
}

function drawPlan(moment) {
  const pen = sketch(byId("plan"));
  const frame = planFrame();
  const { left, top, right, bottom, scale, project } = frame;
  const projected = (rectangles) => rectangles.map((corners) => outline(corners).map(project));
  const layer = byId("layer").selectedIndex;
  drawPlanAxes(pen, frame);
  pen.within(
    [
      outline([
        [left, top],
        [right, bottom],
      ]),
    ],
    () => {
      pen.polygons(projected(scene.unknown), { fill: ink.unknown });
      if (moment.over) {
        pen.within(projected([scene.bounds]), () => drawRaster(pen, frame, gasMaps[layer]));
        pen.within(projected(scene.unsearched), () => drawHatching(pen));
      }
      pen.polygons(projected([scene.bounds]), { stroke: ink.muted });
      pen.polygons(projected(scene.walls), { stroke: ink.wall, weight: 2.5 });
      pen.polygons(projected(scene.walls), { fill: ink.furniture });
      if (moment.over)
        drawTrails(pen, project, moment); // coloured readings would hide the map
      else drawReadings(pen, project, moment, 1.3);
      if (likely && moment.over) {
        drawRaster(pen, frame, likely);
        pen.polygons(
          likely.contours.map((line) => line.map(project)),
          { stroke: ink.estimate },
        );
      }
      drawArea(pen, project);
      for (const { name, corners } of scene.candidates) {
        const [[x0, y0], [x1, y1]] = corners.map(project);
        pen.polygons(
          [
            outline([
              [x0 - 4, y0 + 4],
              [x1 + 4, y1 - 4],
            ]),
          ],
          { stroke: ink.waypoint, weight: moment.over && isLikeliest(name) ? 4 : 1.5 },
        );
      }
      drawRobot(pen, project, moment, clamp(0.18 * scale, 9, 40));
      drawSensors(pen, frame.spotOf, moment, SENSOR_RADIUS);
      for (const { xyz, radius } of moment.sources) drawSource(pen, project(xyz), radius * scale, moment);
      for (const truth of scene.truth ?? []) pen.cross(project(truth), 4, ink.text);
      const marks = [...paths.map((track) => placeAt(track, moment.t)), ...moment.sources.map(({ xyz }) => xyz)];
      drawLabels(pen, frame, planLabels(frame, moment), marks.filter(Boolean).map(project));
      if (scene.wind) drawWind(pen, frame);
    },
  );
  if (moment.over && gasMaps.length > 1) pen.text(`Mean gas at ${gasMaps[layer].label}`, [left, bottom + 26], "left");
}

function drawArea(pen, project) {
  for (const ring of scene.area) pen.line([...ring, ring[0]].map(project), { stroke: ink.text, weight: 2, dash: [7, 4] });
  for (const ring of scene.keepOut) {
    pen.polygons([ring.map(project)], { fill: KEEP_OUT_COLOUR, alpha: 0.2 });
    pen.polygons([ring.map(project)], { stroke: KEEP_OUT_COLOUR, weight: 1.5 });
  }
}

function drawTrails(pen, project, { chosen }) {
  for (const track of scene.tracks) {
    const look = track === chosen ? { stroke: ink.waypoint, weight: 2 } : { stroke: ink.text, alpha: 0.4 };
    const dot = (at) => [project(at), project(at).map((pixels) => pixels + 0.1)];
    if (track.kind === "path") pen.line(track.xyz.map(project), look);
    if (track.kind === "points") pen.polygons(track.xyz.map(dot), { ...look, weight: 2.5 });
  }
}

// The sensor at a pixel, if any, and what can be read there.
function readPlan(pixel, moment) {
  const { metres, spotOf, project } = planFrame();
  const at = metres(pixel);
  const pixelsTo = ([x, y]) => Math.hypot(x - pixel[0], y - pixel[1]);
  const [track] = fixedTracks.toSorted((a, b) => pixelsTo(spotOf(a)) - pixelsTo(spotOf(b)));
  if (track && pixelsTo(spotOf(track)) < 2 * SENSOR_RADIUS) {
    return {
      track,
      lines: [track.name, track.place, `${moment.over ? "Mean" : "Gas"} ${gasLabel(levelAt(track, moment))}`],
    };
  }
  const covers = ([from, to]) => at.every((value, axis) => from[axis] <= value && value <= to[axis]);
  const lines = [`x = ${at[0].toFixed(2)}, y = ${at[1].toFixed(2)} m`];
  for (const { name, corners } of scene.candidates)
    if (covers(corners) || pixelsTo(project(corners[0])) < 8) lines.push(name);
  lines.push(...moment.sources.filter(({ xyz }) => pixelsTo(project(xyz)) < 16).map((source) => sourceLabel(source)));
  if (scene.walls.some(covers)) lines.push("Wall or furniture");
  if (!moment.over) return { lines };
  const measured = gasMaps.slice(gasMaps.length > 1 ? 1 : 0).filter((map) => map.nearness[cellAt(map, at)]);
  lines.push(...measured.map((map) => `Gas at ${map.label}: ${gasLabel(map.level[cellAt(map, at)] / 255)}`));
  if (!measured.length) lines.push(scene.unsearched.some(covers) ? "Not searched" : "No reading here");
  const area = [50, 95].find((percent) => likely?.share[cellAt(likely, at)] < 2.55 * percent);
  return { lines: area ? [...lines, `In the ${area} % area of the source`] : lines };
}
