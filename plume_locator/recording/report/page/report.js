// The controls.

const REPLAY_MS = 15000;
const [slider, playButton, readout] = ["time", "play", "readout"].map(byId);
const sensorRows = [...document.querySelectorAll("#sensors tbody tr")];
let playing = null; // the replay's timer
let chosen = null; // the track that is pointed at

function currentMoment() {
  return onPaper() ? momentAt(scene.end) : { ...momentAt((slider.value / slider.max) * scene.end), chosen };
}

function draw() {
  const moment = currentMoment();
  const radius =
    scene.steps.length && moment.sources.length ? ` · within ${moment.sources[0].radius.toFixed(2)} m` : "";
  byId("now").value = `${scene.timed ? "" : "Reading "}${timeLabel(moment.t)} of ${timeLabel(scene.end)}${radius}`;
  playButton.textContent = playing ? "Pause" : +slider.value < +slider.max ? "Play" : "Replay";
  for (const row of sensorRows) row.classList.toggle("chosen", scene.tracks[row.dataset.track] === moment.chosen);
  drawPlan(moment);
  drawRoom(moment);
  drawCharts(moment);
}

function pause() {
  clearInterval(playing);
  playing = null;
  draw();
}

function play() {
  const started = performance.now() - ((slider.value % slider.max) / slider.max) * REPLAY_MS;
  playing = setInterval(() => {
    slider.value = ((performance.now() - started) / REPLAY_MS) * slider.max;
    (slider.value === slider.max ? pause : draw)();
  }, 33);
}

function choose(track = null) {
  if (track === chosen) return;
  chosen = track;
  draw();
}

function showReadout(event, { track, lines = [] } = {}) {
  choose(track);
  readout.value = lines.join("\n");
  readout.hidden = !lines.length;
  if (readout.hidden) return;
  readout.style.left = "0"; // so that it is measured unwrapped
  readout.style.left = `${clamp(event.clientX + 14, 0, document.documentElement.clientWidth - readout.offsetWidth - 4)}px`;
  readout.style.top = `${Math.max(event.clientY - readout.offsetHeight - 12, 0)}px`;
}

// `centre` gives the pixel at which the unshifted view has its middle.
function control(name, view, home, drawView, centre, rotate) {
  const canvas = byId(name);
  function change(changes) {
    Object.assign(view, changes);
    drawView(currentMoment());
  }
  const pan = (by) => change({ shift: view.shift.map((pixels, axis) => pixels + by[axis]) });
  function zoom(factor, about = centre(canvas)) {
    const zoomed = clamp(view.zoom * factor, 0.5, 40);
    const fixed = about.map((pixel, axis) => pixel - centre(canvas)[axis]);
    change({
      zoom: zoomed,
      shift: view.shift.map((pixels, axis) => fixed[axis] + ((pixels - fixed[axis]) * zoomed) / view.zoom),
    });
  }
  onViewGestures(canvas, { drag: rotate ? (by) => change(rotate(by)) : pan, pan, zoom });
  canvas.ondblclick = () => change(home);
  for (const button of document.querySelectorAll(`[data-view=${name}] button`)) {
    button.onclick = () => (button.value ? zoom(+button.value) : change(home));
  }
}

control("plan", planView, PLAN_HOME, drawPlan, () => {
  const { left, top, right, bottom } = planFrame();
  return [(left + right) / 2, (top + bottom) / 2];
});
control(
  "room",
  roomView,
  ROOM_HOME,
  drawRoom,
  (canvas) => [canvas.clientWidth / 2, canvas.clientHeight / 2],
  ([right, down]) => ({ yaw: roomView.yaw + right / 150, pitch: clamp(roomView.pitch + down / 150, 0, Math.PI / 2) }),
);
for (const [canvas, read] of [
  [byId("plan"), readPlan],
  [byId("traces"), readTraces],
]) {
  onPointing(canvas, (event) => showReadout(event, event ? read(pixelOf(canvas, event), currentMoment()) : {}));
}
for (const row of sensorRows) {
  const track = scene.tracks[row.dataset.track];
  onPointing(row, (event) => choose(event && track));
  row.onfocus = () => choose(track);
}
for (const chart of document.querySelectorAll("#traces, #progress")) {
  chart.onpointerdown = chart.onpointermove = (event) => {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    slider.value = (chartFrame(chart).read(pixelOf(chart, event))[0] / (scene.end || 1)) * slider.max;
    pause();
  };
}
slider.oninput = pause;
slider.onpointerdown = () => {
  const before = slider.value;
  slider.onpointercancel = () => {
    // the finger that moved it was only scrolling
    slider.value = before;
    draw();
  };
};
playButton.onclick = () => (playing ? pause() : play());
byId("layer").onchange = draw;
onscroll = () => (readout.hidden = true);
onpageshow = draw; // the browser may have put the controls back as they were

function layOut(forPaper) {
  document.documentElement.classList.toggle("paper", forPaper);
  draw();
}
const printing = matchMedia("print");
printing.onchange = () => layOut(printing.matches);
onbeforeprint = () => layOut(true);
onafterprint = () => layOut(printing.matches);

const stops = scene.palette.map((rgb) => `rgb(${rgb})`);
document.documentElement.style.setProperty("--palette", `linear-gradient(90deg, ${stops})`);
if (inLanes) {
  byId("traces").parentElement.style.height = `${laneCount * LANE_HEIGHT + MARGIN.top + MARGIN.bottom}px`;
} else {
  scene.tracks.forEach((track, index) => {
    const item = Object.assign(document.createElement("li"), { className: "trace", textContent: track.name });
    byId("trace-names").appendChild(item).style.setProperty("--mark", SENSOR_COLOURS[index]);
  });
}
new ResizeObserver(draw).observe(document.body);
layOut(printing.matches);
