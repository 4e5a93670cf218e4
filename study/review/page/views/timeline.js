// The timeline: tracks that share a viewport and a playhead, and an overview of the whole recording.
import { clamp, lengthOf } from "../model/time.js";
import { Viewport } from "../model/viewport.js";
import { byId, drag, shareAcross } from "./dom.js";

/** Turning the wheel this far with Ctrl doubles the scale. */
const WHEEL_PX_TO_DOUBLE = 200;

export class Timeline {
  element = byId("timeline");
  #state;

  constructor(state) {
    this.#state = state;
    this.viewport = new Viewport(state);
    state.on(["recording"], () => this.showReadably());
    state.on(["time"], () => this.viewport.reveal(state.time));
    state.on(["time", "viewport", "range"], () => this.#drawMarks());
    state.on(["coding", "looks", "track"], () => this.#drawOverview());
    addEventListener("resize", () => this.#redraw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#redraw();
    this.element.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
    this.element.onpointerdown = (down) => this.#scrub(down);
    byId("overview").onpointerdown = (down) => this.#scroll(down);
  }

  /** Adds a track at the bottom. It has an `element`, a `draw(viewport)`, and the `parts` of the state that it draws. */
  add(track) {
    byId("tracks").append(track.element);
    this.#state.on(["viewport", ...track.parts], () => track.draw(this.viewport));
    return track;
  }

  /** Zooms so that most labels of the track can be read. */
  showReadably() {
    this.viewport.showReadably(this.element.clientWidth);
  }

  /** The time under the pointer. */
  timeAt(event) {
    return this.viewport.timeAt(clamp(shareAcross(byId("tracks"), event), 0, 1));
  }

  #scrub(down) {
    if (down.button !== 0) return;
    const move = (event) => this.#state.seek(this.timeAt(event));
    move(down);
    drag(this.element, down, { move });
  }

  #scroll(down) {
    const overview = byId("overview");
    const move = (event) =>
      this.viewport.show(shareAcross(overview, event) * this.viewport.whole - lengthOf(this.viewport) / 2);
    move(down);
    drag(overview, down, { move });
  }

  #turnWheel(event) {
    event.preventDefault();
    const { viewport } = this;
    if (event.ctrlKey || event.metaKey) viewport.zoom(2 ** (-event.deltaY / WHEEL_PX_TO_DOUBLE), this.timeAt(event));
    else viewport.show(viewport.timeAt((event.deltaX + event.deltaY) / this.element.clientWidth));
  }

  #redraw() {
    this.viewport.show(this.viewport.start_s);
    this.#drawOverview();
  }

  #drawMarks() {
    const { viewport } = this;
    const { time, range } = this.#state;
    byId("playhead").style.left = `${100 * viewport.shareOf(time)}%`;
    byId("range").hidden = !range;
    if (range) viewport.place(byId("range"), range);
    const [left, width] = [viewport.start_s, lengthOf(viewport)].map(
      (seconds) => `${(100 * seconds) / viewport.whole}%`,
    );
    Object.assign(byId("window").style, { left, width });
  }

  /** What is still to be checked is drawn at half the height of what is reviewed. */
  #drawOverview() {
    const canvas = byId("overview").firstElementChild;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((px) => Math.round(px * devicePixelRatio));
    const pen = Object.assign(canvas, { width, height }).getContext("2d");
    const scale = width / this.viewport.whole;
    const idle = this.#state.track === "actions" ? this.#state.coding.idle : [];
    for (const [state, intervals] of Map.groupBy(
      [...idle, ...this.#state.intervals],
      (interval) => interval.state ?? "idle",
    )) {
      const inset = state === "checked" || state === "idle" ? 0 : height / 4;
      pen.fillStyle = getComputedStyle(
        document.querySelector(`#legend .${state === "uncoded" ? "idle" : state}`),
      ).color;
      pen.globalAlpha = state === "idle" ? 0.3 : 0.8;
      for (const interval of intervals) {
        pen.fillRect(interval.start_s * scale, inset, Math.max(1, lengthOf(interval) * scale - 1), height - 2 * inset);
      }
    }
  }
}
