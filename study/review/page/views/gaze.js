// What is drawn over the picture: the gaze, the fixation at the playhead with its name, and the crop.
import { lookText } from "../model/looks.js";
import { clamp } from "../model/time.js";

/** The canvas has the picture's shape and this height, and is scaled with it. */
const HEIGHT = 720;
const RADIUS = 22;
const NAME_HEIGHT = 40;
const FIXATION_COLOUR = "#ffd60a";

/** The crop on screen, in fractions of the frame: the dragged box, or else the one around the fixation or the gaze. */
export function cropOnScreen({ recording, track, look, box }, time) {
  const footage = recording?.footage;
  if (!footage || box) return footage && box;
  const [width, height] = footage.size.map((side) => Math.min(...footage.size) / side);
  const around = ([x, y], share) => {
    const [halfWidth, halfHeight] = [(share * width) / 2, (share * height) / 2];
    return { left: x - halfWidth, top: y - halfHeight, right: x + halfWidth, bottom: y + halfHeight };
  };
  if (track === "looks") return look && around([look.x, look.y], footage.look_crop);
  const point = gazeAt(footage, time);
  if (!point) return null;
  const inside = (share, side) => clamp(share, (footage.crop * side) / 2, 1 - (footage.crop * side) / 2);
  return around([inside(point[0], width), inside(point[1], height)], footage.crop);
}

/** Draws a state as it is at a time. With no `footage`, it leaves the canvas clear. */
export function drawGaze(canvas, state, footage, time) {
  const width = footage ? Math.round((HEIGHT * footage.size[0]) / footage.size[1]) : 1;
  if (canvas.width !== width || canvas.height !== HEIGHT) Object.assign(canvas, { width, height: HEIGHT });
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, width, HEIGHT);
  if (!footage) return;

  const [crop, point, { look }] = [cropOnScreen(state, time), gazeAt(footage, time), state];
  if (crop) {
    Object.assign(pen, { lineWidth: state.box ? 4 : 2, strokeStyle: state.box ? FIXATION_COLOUR : "#ffffffb0" });
    const { left, top, right, bottom } = crop;
    pen.strokeRect(left * width, top * HEIGHT, (right - left) * width, (bottom - top) * HEIGHT);
  }
  // While fixations are coded, the gaze gives way to them, so as not to hide a small target.
  const isAtFixation = look && state.track === "looks";
  if (point && !isAtFixation) drawRing(pen, point[0] * width, point[1] * HEIGHT, RADIUS, "#e5252a", "white");
  if (!look) return;
  drawRing(pen, look.x * width, look.y * HEIGHT, RADIUS / 2, FIXATION_COLOUR, "#000000b0");
  if (look.state !== "uncoded") drawName(pen, lookText(look), look.x * width, look.y * HEIGHT, footage.look_crop);
}

function gazeAt(footage, time) {
  const point = footage.gaze?.points[Math.round(time * footage.gaze.hz)];
  return point && point[0] >= 0 ? point.map((thousandths) => thousandths / 1000) : null;
}

function drawRing(pen, x, y, radius, colour, edge) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { lineWidth: 0.2 * radius + 4.5, strokeStyle: edge }).stroke();
  Object.assign(pen, { lineWidth: 0.2 * radius + 1, strokeStyle: colour }).stroke();
}

/** The name goes under the fixation's crop, or above it at the foot of the picture. */
function drawName(pen, name, x, y, cropShare) {
  const reach = (cropShare * Math.min(pen.canvas.width, HEIGHT)) / 2 + 4;
  Object.assign(pen, { font: "600 28px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const width = Math.min(pen.measureText(name).width + 20, pen.canvas.width);
  const left = clamp(x - width / 2, 0, pen.canvas.width - width);
  const top = y + reach + NAME_HEIGHT <= HEIGHT ? y + reach : y - reach - NAME_HEIGHT;
  Object.assign(pen, { fillStyle: "#000000c0" }).fillRect(left, top, width, NAME_HEIGHT);
  Object.assign(pen, { fillStyle: FIXATION_COLOUR }).fillText(name, left + width / 2, top + NAME_HEIGHT / 2, width);
}
