// All that the review page and the report share: the views, and the commands that change nothing.
import { byId } from "./views/dom.js";
import { LookTrack } from "./views/look-track.js";
import { showPanel } from "./views/panel.js";
import { Player } from "./views/player.js";
import { showReasons } from "./views/reasons.js";
import { showSidebar } from "./views/sidebar.js";
import { Timeline } from "./views/timeline.js";
import { Ruler, SegmentTrack } from "./views/tracks.js";

const JUMP_S = 1;
const ZOOM_STEP = 1.6;

/** Whether the run looked for each track. */
export const HAS_TRACK = Object.fromEntries(
  ["actions", "looks"].map((track) => [track, document.body.classList.contains(`has-${track}`)]),
);

/** The parts of the state on which it depends whether the viewer's commands can run. */
export const VIEWER_PARTS = ["selected", "canPlay"];

/**
 * Draws a state, and returns the player, the timeline, its track of segments, and the commands by heading.
 * `open` takes a recording's position and `reasonsFor` a segment. `choose` is given only if the coding can be edited.
 */
export function showViewer(state, { open, reasonsFor, choose }) {
  state.track = document.body.dataset.track = HAS_TRACK.actions ? "actions" : "looks";
  const player = new Player(state);
  const timeline = new Timeline(state);
  timeline.add(new Ruler());
  const segmentTrack = timeline.add(new SegmentTrack(state, { hasHandles: Boolean(choose) }));
  const switching = allowSwitching(state, { actions: segmentTrack, looks: timeline.add(new LookTrack(state)) }, () =>
    timeline.showReadably(),
  );
  showSidebar(state, open);
  showPanel(state, choose);
  showReasons(state, reasonsFor);
  showMessages(state);
  const commands = {
    Watch: watching(state, player),
    "Get around": [...switching, ...moving(state, timeline.viewport, open)],
  };
  return { player, timeline, segmentTrack, commands };
}

/** A click on a track makes it the one that the keys act on. Returns the command that does so, if there are two. */
function allowSwitching(state, tracks, rescale) {
  if (!HAS_TRACK.actions || !HAS_TRACK.looks) return [];
  state.on(["track"], () => (document.body.dataset.track = state.track));
  for (const [track, { element }] of Object.entries(tracks)) {
    element.addEventListener("pointerdown", () => state.set({ track, draft: null }), { capture: true });
  }
  const run = () => {
    state.set({ track: state.track === "looks" ? "actions" : "looks", draft: null });
    rescale();
    const nearest = state.looks.after(null, state.time)[0] ?? state.looks.items.at(-1);
    if (state.track === "looks" && !state.look && nearest) state.selectLook(nearest.index);
  };
  byId("switch").onclick = run;
  return [{ id: "switch", keys: ["T"], title: "Actions or fixations", run }];
}

/** Whatever a command throws is told to the person. */
function showMessages(state) {
  state.on(["message"], () => {
    for (const line of document.querySelectorAll(".message")) {
      line.textContent = state.message?.text ?? "";
      line.classList.toggle("error", Boolean(state.message?.isError));
    }
  });
  const tell = (event, error) => {
    if (error.name === "Error") event.preventDefault(); // Any other kind is a fault, and goes to the console too.
    state.say(error.message, { isError: true });
  };
  addEventListener("error", (event) => tell(event, event.error ?? event));
  addEventListener("unhandledrejection", (event) => tell(event, event.reason));
}

function watching(state, player) {
  const canPlay = () => player.canPlay;
  const canPlaySegment = () => player.canPlay && state.selected !== null;
  return [
    { id: "play", keys: [" "], title: "Play or pause", isEnabled: canPlay, run: () => player.toggle() },
    {
      id: "play-segment",
      scope: "actions",
      keys: ["P"],
      title: "Play the segment",
      isEnabled: canPlaySegment,
      run: () => player.playSelected(),
    },
    { id: "frame-back", keys: ["ArrowLeft"], title: "A frame back", repeats: true, run: () => player.stepFrame(-1) },
    { id: "frame-on", keys: ["ArrowRight"], title: "A frame on", repeats: true, run: () => player.stepFrame(1) },
    {
      id: "jump-back",
      keys: ["Shift+ArrowLeft"],
      title: "A second back",
      repeats: true,
      run: () => state.seek(state.time - JUMP_S),
    },
    {
      id: "jump-on",
      keys: ["Shift+ArrowRight"],
      title: "A second on",
      repeats: true,
      run: () => state.seek(state.time + JUMP_S),
    },
    { id: "slower", keys: ["<"], title: "Slower", run: () => player.changeSpeed(-1) },
    { id: "faster", keys: [">"], title: "Faster", run: () => player.changeSpeed(1) },
    { id: "sound", keys: ["Shift+M"], title: "Sound on or off", isEnabled: canPlay, run: () => player.toggleSound() },
  ];
}

function moving(state, viewport, open) {
  const step = (side) => {
    const { track, coding, looks, look, time } = state;
    const next = track === "looks" ? looks[side](look, time).at(side === "after" ? 0 : -1) : coding[side](time);
    if (next && track === "looks") state.selectLook(next.index);
    else if (next) state.seek(next.start_s);
  };
  const turn = (direction) => {
    const index = state.recordings.findIndex(({ position }) => position === state.recording?.position);
    const other = state.recordings[index + direction];
    if (other) open(other.position);
  };
  return [
    {
      id: "next",
      keys: ["J", "ArrowDown"],
      title: "Next segment or fixation",
      repeats: true,
      run: () => step("after"),
    },
    {
      id: "previous",
      keys: ["K", "ArrowUp"],
      title: "The one before",
      repeats: true,
      run: () => step("before"),
    },
    { id: "next-recording", keys: ["PageDown"], title: "Next recording", run: () => turn(1) },
    { id: "previous-recording", keys: ["PageUp"], title: "Previous recording", run: () => turn(-1) },
    {
      id: "zoom-in",
      keys: ["+", "="],
      title: "Zoom in",
      repeats: true,
      run: () => viewport.zoom(ZOOM_STEP, state.time),
    },
    {
      id: "zoom-out",
      keys: ["-"],
      title: "Zoom out",
      repeats: true,
      run: () => viewport.zoom(1 / ZOOM_STEP, state.time),
    },
    { id: "zoom-fit", keys: ["F"], title: "Fit the whole recording", run: () => viewport.show(0, viewport.whole) },
    { id: "help", keys: ["?"], title: "These keys", run: () => byId("help").showModal() },
  ];
}
