// Draws the page and handles its keys. Users' text goes in through textContent only.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const coding = new Coding(data);
const video = $("video");
const ROWS_SHOWN = 50;
const STEP_S = 0.1;
let place = 0, segments = [], selected = null, time = 0, playable = false, kept = true;

const recording = () => data.recordings[place];
const current = () => segments.find((segment) => segment.id === selected);
const label = (segment) => [segment.verb, segment.noun].filter(Boolean).join(" ");
const percent = (share) => `${Math.round(100 * share)}%`;
const clock = (s) => `${Math.floor(s / 60)}:${(s % 60).toFixed(1).padStart(4, "0")}`;
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const live = () => segments.filter((segment) => !segment.deleted);
const toReview = () => live().filter((segment) => !segment.checked).sort((a, b) => (a.confidence ?? 0) - (b.confidence ?? 0));

function fill(table, rows, onClick) {
  table.replaceChildren();
  rows.slice(0, ROWS_SHOWN).forEach((cells, number) => {
    const row = table.insertRow();
    for (const text of cells) row.insertCell().textContent = text;
    if (onClick) Object.assign(row, { className: "choice", onclick: () => onClick(number) });
  });
}

function totals(name) {
  const seconds = new Map();
  for (const s of live()) if (name(s)) seconds.set(name(s), (seconds.get(name(s)) ?? 0) + s.end_s - s.start_s);
  return [...seconds].sort((a, b) => b[1] - a[1]).map(([key, total]) => [key, `${total.toFixed(1)} s`]);
}

function drawTimeline() {
  const canvas = $("timeline"), pen = canvas.getContext("2d");
  canvas.width = canvas.clientWidth;
  const scale = canvas.width / (recording().duration || 1);
  const [sure, unsure, checked] = ["sure", "unsure", "checked"].map(colour);
  for (const s of live()) {
    const left = s.start_s * scale, width = (s.end_s - s.start_s) * scale, inset = s.id === selected ? 0 : 7;
    pen.fillStyle = s.checked ? checked : s.unsure ? unsure : sure;
    pen.fillRect(left, inset, Math.max(1, width - 1), canvas.height - 2 * inset);
    pen.fillStyle = "white";
    if (width > 30 && pen.measureText(label(s)).width < width - 6) pen.fillText(label(s), left + 3, 26);
  }
  pen.fillStyle = "black";
  pen.fillRect(time * scale - 1, 0, 2, canvas.height);
  $("clock").textContent = `${clock(time)} of ${clock(recording().duration)}`;
}

function drawGaze() {
  const canvas = $("marks"), pen = canvas.getContext("2d"), { size, gaze, crop } = recording();
  [canvas.width, canvas.height] = size ?? [1, 1];
  const point = gaze?.[Math.round((playable ? time : current()?.thumbnail_s) * data.gazeHz)];
  if (!point || point[0] < 0) return;
  const [x, y] = point.map((value, axis) => (value / 1000) * size[axis]);
  const unit = Math.min(...size) / 150, side = crop * Math.min(...size);
  const [left, top] = [x, y].map((centre, axis) => Math.max(0, Math.min(centre - side / 2, size[axis] - side)));
  Object.assign(pen, { lineWidth: unit, strokeStyle: "white" }).strokeRect(left, top, side, side);
  pen.strokeStyle = "red";
  pen.arc(x, y, 5 * unit, 0, 2 * Math.PI);
  pen.stroke();
}

function drawSegment() {
  const segment = current(), guess = segment?.guess;
  const state = segment?.deleted ? "deleted" : segment?.checked ? "checked" : segment?.unsure ? "unsure" : "guess";
  $("title").textContent = segment ? `${label(segment)} (${state}), ${clock(segment.start_s)} to ${clock(segment.end_s)}` : "No segment";
  $("verb").value = segment?.verb ?? "";
  $("noun").value = segment?.noun ?? "";
  const options = guess ? [guess, ...guess.alternatives] : [];
  fill($("alternatives"), options.map((o, rank) => [rank + 1, label(o), `energy ${o.energy.toFixed(2)}`, percent(o.confidence)]), take);
  $("graph").innerHTML = guess?.graph ?? ""; // SVG that kgtool wrote, with its text escaped.
  video.hidden = !playable;
  $("still").hidden = playable || !guess?.thumbnail;
  if (guess?.thumbnail) $("still").src = `data:image/jpeg;base64,${guess.thumbnail}`;
  drawTimeline();
  drawGaze();
}

function draw() {
  segments = coding.segments(place);
  const queue = toReview();
  fill($("queue"), queue.map((s) => [clock(s.start_s), label(s), percent(s.confidence ?? 0)]), (number) => select(queue[number]));
  fill($("activities"), totals(label));
  fill($("objects"), totals((segment) => segment.noun));
  const warning = kept ? "" : ". This browser is not keeping corrections: save before you leave";
  $("progress").textContent = `${live().length - queue.length} of ${live().length} checked${warning}`;
  drawSegment();
}

function seek(to) {
  time = Math.max(0, Math.min(to, recording().duration));
  if (playable) video.currentTime = time;
  drawTimeline();
  drawGaze();
}

function select(segment, at) {
  if (segment) selected = segment.id;
  if (segment || at !== undefined) seek(at ?? segment.start_s);
  drawSegment();
}

function edit(change, id = selected) {
  if (id === null) return;
  kept = coding.edit(place, id, change);
  draw();
}

const accept = (verb, noun) => verb && edit({ verb, noun: noun || null, checked: true, deleted: false });
const step = (by) => select(segments[segments.indexOf(current()) + by]);

function take(rank) {
  const guess = current()?.guess, option = guess && [guess, ...guess.alternatives][rank];
  if (option) accept(option.verb, option.noun);
}

// Moves a boundary to the playhead, and with it that of a neighbour that it would overlap.
function moveBoundary(own, facing, direction) {
  const segment = current(), at = Number(time.toFixed(3));
  if (!segment || direction * (at - segment[facing]) <= 0) return;
  const neighbour = live()[live().indexOf(segment) + direction];
  if (neighbour && direction * (at - neighbour[own]) >= 0) return;
  if (neighbour && direction * (at - neighbour[facing]) > 0) edit({ [facing]: at }, neighbour.id);
  edit({ [own]: at });
}

// Starts a segment at the playhead, splitting the one that is there.
function add() {
  const at = Number(time.toFixed(3)), host = live().find((s) => s.start_s <= at && at < s.end_s);
  const end_s = host?.end_s ?? Math.min(at + 2, live().find((s) => s.start_s > at)?.start_s ?? recording().duration);
  if (host?.start_s === at || end_s <= at) return;
  if (host) edit({ end_s: at }, host.id);
  selected = `added-${Date.now()}`;
  edit({ start_s: at, end_s, verb: "", noun: null, unsure: true });
  $("verb").focus();
}

function save() {
  const href = URL.createObjectURL(new Blob([coding.manifest()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `corrections-${data.run}.csv` }).click();
}

function show(number) {
  [place, playable, segments] = [number, false, coding.segments(number)];
  if (recording().url) video.src = recording().url;
  else video.pause();
  const first = toReview()[0] ?? segments[0];
  [selected, time] = [first?.id ?? null, first?.start_s ?? 0];
  draw();
}

function follow() {
  time = video.currentTime;
  const playing = live().find((s) => s.start_s <= time && time < s.end_s);
  if (playing && playing.id !== selected && document.activeElement.tagName !== "INPUT") {
    selected = playing.id;
    drawSegment();
  }
  drawTimeline();
  drawGaze();
  if (!video.paused) requestAnimationFrame(follow);
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  u: () => select(toReview()[toReview().indexOf(current()) + 1] ?? toReview()[0]),
  Enter: () => accept(current()?.verb, current()?.noun),
  v: () => $("verb").select(),
  n: () => $("noun").select(),
  " ": () => playable && (video.paused ? video.play() : video.pause()),
  ArrowLeft: () => seek(time - STEP_S),
  ArrowRight: () => seek(time + STEP_S),
  "[": () => moveBoundary("start_s", "end_s", -1),
  "]": () => moveBoundary("end_s", "start_s", 1),
  a: add,
  x: () => edit({ deleted: true }),
  z: () => edit(null),
  s: save,
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  if (event.target.closest("input, select, button") || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  const action = /^[1-9]$/.test(event.key) ? () => take(event.key - 1) : KEYS[event.key];
  if (action) event.preventDefault();
  action?.();
});
addEventListener("resize", drawTimeline);
$("label").onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur();
  accept($("verb").value.trim(), $("noun").value.trim());
};
$("timeline").onclick = ({ offsetX, target }) => {
  const at = (offsetX / target.clientWidth) * recording().duration;
  select(live().find((s) => s.start_s <= at && at <= s.end_s), at);
};
$("save").onclick = ({ target }) => (target.blur(), save());
$("recording").onchange = ({ target }) => (target.blur(), show(target.selectedIndex));
video.onplay = follow;
video.onloadeddata = () => {
  playable = video.videoWidth > 0;
  seek(time);
  drawSegment();
};
for (const kind of ["verbs", "nouns"]) for (const word of data[kind]) $(kind).append(new Option(word));
for (const { name } of data.recordings) $("recording").append(new Option(name));
show(0);
