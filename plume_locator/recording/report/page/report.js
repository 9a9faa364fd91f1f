// The controls.

const REPLAY_MS = 15000;
const MOST_SENSORS_NAMED = 8;
const [slider, playButton, room] = ["time", "play", "room"].map(byId);
let playing = null; // the replay's timer

function draw() {
  const moment = momentAt((slider.value / slider.max) * scene.end);
  const radius = moment.estimate && scene.steps.length ? ` · within ${moment.estimate.radius.toFixed(2)} m` : "";
  byId("now").value = `${timeLabel(moment.t)} of ${timeLabel(scene.end)}${radius}`;
  drawRoom(moment);
  drawCharts(moment);
}

function pause() {
  clearInterval(playing);
  playing = null;
  playButton.textContent = +slider.value < +slider.max ? "Play" : "Replay";
}

function play() {
  const started = performance.now() - ((slider.value % slider.max) / slider.max) * REPLAY_MS;
  playButton.textContent = "Pause";
  playing = setInterval(() => {
    slider.value = ((performance.now() - started) / REPLAY_MS) * slider.max;
    if (slider.value === slider.max) pause();
    draw();
  }, 33);
}

function seek() {
  pause();
  draw();
}

function turn(yaw, pitch, zoom = 1) {
  view.yaw += yaw;
  view.pitch = clamp(view.pitch + pitch, 0, Math.PI / 2);
  view.zoom = clamp(view.zoom * zoom, 0.5, 12);
  draw();
}

function onDrag(element, handle) {
  let previous = null;
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    handle((previous = event), 0, 0);
  };
  element.onpointermove = (event) => {
    if (!element.hasPointerCapture(event.pointerId)) return;
    handle(event, event.clientX - previous.clientX, event.clientY - previous.clientY);
    previous = event;
  };
}

const KEYS = {
  ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1],
  "+": [0, 0, 1.2], "-": [0, 0, 1 / 1.2],
};
room.onkeydown = (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  turn(...KEYS[event.key]);
};
room.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // plain scrolling moves the page
  event.preventDefault();
  turn(0, 0, Math.exp(-clamp(event.deltaY, -25, 25) / 150));
};
room.ondblclick = () => {
  Object.assign(view, HOME_VIEW);
  draw();
};
onDrag(room, (_, right, down) => turn(right / 150, down / 150));
for (const chart of document.querySelectorAll("#traces, #progress")) {
  onDrag(chart, ({ offsetX }) => {
    slider.value = ((offsetX - MARGIN.left) / (chart.clientWidth - MARGIN.left - MARGIN.right)) * slider.max;
    seek();
  });
}
slider.oninput = seek;
playButton.onclick = () => (playing ? pause() : play());

const stops = scene.palette.map((rgb) => `rgb(${rgb})`);
document.documentElement.style.setProperty("--palette", `linear-gradient(90deg, ${stops})`);
if (scene.tracks.length <= MOST_SENSORS_NAMED) {
  scene.tracks.forEach((track, index) => {
    const item = byId("sensors").appendChild(document.createElement("li"));
    item.textContent = track.name;
    item.style.setProperty("--mark", sensorColour(index));
  });
}
new ResizeObserver(draw).observe(document.body);
draw();
