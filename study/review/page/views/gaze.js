// The gaze, and the crop around it that kgtool looked at, drawn over the picture.
import { clamp } from "../model/time.js";

/** The canvas has the picture's shape and this height, and is scaled with it. */
const HEIGHT = 720;
const RADIUS = 22;

/** Draws the gaze at a time. With no footage, or no gaze at that time, it leaves the canvas clear. */
export function drawGaze(canvas, footage, time) {
  const point = footage?.gaze?.points[Math.round(time * footage.gaze.hz)];
  const width = footage?.gaze ? Math.round((HEIGHT * footage.size[0]) / footage.size[1]) : 1;
  if (canvas.width !== width || canvas.height !== HEIGHT) Object.assign(canvas, { width, height: HEIGHT });
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, width, HEIGHT);
  if (!point || point[0] < 0) return;

  const [x, y] = [(point[0] / 1000) * width, (point[1] / 1000) * HEIGHT];
  const side = footage.crop * Math.min(width, HEIGHT);
  Object.assign(pen, { lineWidth: 2, strokeStyle: "#ffffffb0" });
  pen.strokeRect(clamp(x - side / 2, 0, width - side), clamp(y - side / 2, 0, HEIGHT - side), side, side);
  pen.beginPath();
  pen.arc(x, y, RADIUS, 0, 2 * Math.PI);
  Object.assign(pen, { lineWidth: 9, strokeStyle: "white" }).stroke();
  Object.assign(pen, { lineWidth: 5, strokeStyle: "#e5252a" }).stroke();
}
