// What both the floor plan and the 3D view draw.

const MOST_SOURCES_IN_FULL = 4; // more get thin circles, and only their numbers
const fixedTracks = scene.tracks.filter((track) => track.kind === "fixed");
const paths = scene.tracks.filter((track) => track.kind === "path");
const placeAt = (track, t) => track.xyz[track.kind === "fixed" ? 0 : indexAt(track, t)];
// At the end a fixed sensor shows its whole record, not its last moment.
const levelAt = (track, { t, over }) => (over ? track.mean : (track.level[indexAt(track, t)] ?? 0));

// The most gas comes on top.
function drawReadings(pen, project, { t }, boldness) {
  const marks = scene.tracks.flatMap((track) => {
    const points = track.kind === "fixed" ? [] : track.xyz.slice(0, indexAt(track, t) + 1).map(project);
    if (track.kind === "path") pen.line(points, { stroke: ink.muted, weight: 1.2 * boldness });
    return points.map((at, i) => ({
      at,
      level: track.level[i],
      from: track.kind === "path" && points[Math.max(i - 1, 0)],
    }));
  });
  for (const { at, from, level } of marks.sort((a, b) => a.level - b.level)) {
    const colour = gasColour(level);
    if (from)
      pen.line([from, at], { stroke: colour, weight: boldness * (1 + 3 * level), alpha: Math.min(4 * level, 1) });
    else pen.circle(at, boldness * (1.5 + 2.5 * level), { fill: colour, stroke: ink.muted, weight: 0.3 });
  }
}

function drawSensors(pen, spotOf, moment, radius) {
  for (const track of fixedTracks) {
    pen.circle(spotOf(track), radius, { fill: gasColour(levelAt(track, moment)), stroke: ink.text });
  }
  if (moment.chosen?.kind === "fixed")
    pen.circle(spotOf(moment.chosen), radius + 3, { stroke: ink.waypoint, weight: 3 });
}

function drawRobot(pen, project, { t }, radius) {
  for (const track of paths) {
    const index = indexAt(track, t);
    if (index < 0) continue;
    const [x, y] = project(track.xyz[index]);
    pen.circle([x, y], radius, { fill: ink.waypoint, stroke: ink.panel, weight: 2 });
    const isBehind = (at) => Math.hypot(at[0] - track.xyz[index][0], at[1] - track.xyz[index][1]) > size[0] / 200;
    const behind = track.xyz.slice(0, index).findLast(isBehind);
    if (!behind) continue;
    const heading = Math.atan2(y - project(behind)[1], x - project(behind)[0]);
    const tip = (turn) => [x + 0.6 * radius * Math.cos(heading + turn), y + 0.6 * radius * Math.sin(heading + turn)];
    pen.line([tip(0), tip(2.4), tip(-2.4)], { fill: ink.panel });
  }
}

function drawSource(pen, at, radius, { sources }) {
  const bold = [
    { stroke: ink.panel, weight: 4 },
    { stroke: ink.estimate, weight: 2 },
  ];
  for (const look of sources.length > MOST_SOURCES_IN_FULL ? [{ stroke: ink.estimate, alpha: 0.45 }] : bold) {
    pen.circle(at, clamp(radius, 4, 1e4), look);
  }
  pen.circle(at, 3.5, { fill: ink.estimate, stroke: ink.panel });
}
