// Saves the crop on screen as a photograph of the noun that is shown, and lets the person drag a crop of their own.
import { clamp } from "../model/time.js";
import { byId, drag } from "../views/dom.js";
import { cropOnScreen } from "../views/gaze.js";

/** A pointer that moves less than this was only clicked, which plays or pauses. */
const CLICK_PX = 6;

/** Returns the command that saves a photograph. A dragged `box` is in the state until the playhead moves. */
export function allowPhotos(state, connection, player) {
  const canvas = byId("gaze");
  let hasMoved = false;
  canvas.onclick = () => hasMoved || player.toggle();
  canvas.onpointerdown = (down) => {
    hasMoved = false;
    if (down.button !== 0 || !state.recording?.footage) return;
    const move = (event) => {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) >= CLICK_PX;
      if (!hasMoved) return;
      player.pause();
      state.set({ box: boxBetween(pointIn(canvas, down), pointIn(canvas, event)) });
    };
    drag(canvas, down, { move });
  };
  state.on(["time", "recording"], () => state.box && state.set({ box: null }));

  const noun = () => (state.track === "looks" ? state.look?.noun : state.selected?.label.noun);
  return {
    id: "photo",
    keys: ["I"],
    title: "Save the crop as a photo of the object",
    async run() {
      player.pause();
      const [shown, box] = [noun(), cropOnScreen(state, state.time)];
      if (!shown) throw new Error("A photo needs an object. Name the object first.");
      if (!box) throw new Error(`There is no crop here. Drag a box around the ${shown} in the picture.`);
      state.say(`Saved a photo of “${shown}”: ${await connection.saveExample(shown, box)}`);
    },
  };
}

/** Where the pointer is, in fractions of the picture, which is centred in the canvas's box and keeps its shape. */
function pointIn(canvas, { clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const scale = Math.min(width / canvas.width, height / canvas.height);
  const share = (offset, outer, inner) => clamp(0.5 + (offset - outer / 2) / (scale * inner), 0, 1);
  return { x: share(clientX - left, width, canvas.width), y: share(clientY - top, height, canvas.height) };
}

const boxBetween = (one, other) => ({
  left: Math.min(one.x, other.x),
  top: Math.min(one.y, other.y),
  right: Math.max(one.x, other.x),
  bottom: Math.max(one.y, other.y),
});
