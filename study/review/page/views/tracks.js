// The timeline's tracks. Each makes elements only for what is in view.
import { labelText } from "../model/coding.js";
import { formatTime, lengthOf, sameTimes } from "../model/time.js";
import { element } from "./dom.js";

const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const TICK_SPACING_PX = 72;
/** A narrower segment has no room for a letter or for handles. */
const NARROWEST_LABELLED_PX = 10;
export const MARKS = { checked: "✓ ", unsure: "? ", guess: "", draft: "", uncoded: "" };

export class Ruler {
  element = element("div", { className: "track ruler" });
  parts = [];

  draw(viewport) {
    const least = (TICK_SPACING_PX * lengthOf(viewport)) / this.element.clientWidth;
    const step = TICK_STEPS_S.find((seconds) => seconds >= least) ?? TICK_STEPS_S.at(-1);
    const ticks = [];
    for (let count = Math.ceil(viewport.start_s / step); count * step < viewport.end_s; count++) {
      const tick = element("span", {}, formatTime(count * step, step < 1 ? 1 : 0));
      tick.style.left = `${100 * viewport.shareOf(count * step)}%`;
      ticks.push(tick);
    }
    this.element.replaceChildren(...ticks);
  }
}

/** Segments and reviewed idle time. The state's `preview` has each dragged `segment` and where it goes `to`. */
export class SegmentTrack {
  element = element("div", { className: "track segments" });
  parts = ["coding", "selected", "draft", "preview"];
  #state;
  #hasHandles;
  #segments = new WeakMap();

  constructor(state, { hasHandles }) {
    this.#state = state;
    this.#hasHandles = hasHandles;
  }

  /** The segment that an element of the track belongs to, or null. */
  segmentOf(target) {
    return this.#segments.get(target.closest(".segment")) ?? null;
  }

  draw(viewport) {
    const { coding, draft, preview, duration } = this.#state;
    const isInView = (interval) => interval.start_s <= viewport.end_s && interval.end_s >= viewport.start_s;
    const pxPerSecond = this.element.clientWidth / lengthOf(viewport);
    const drafts = draft ? [{ ...draft, state: "draft", label: { verb: "new", noun: "", other_nouns: [] } }] : [];
    const idle = coding.idle
      .filter(isInView)
      .map((interval) => viewport.place(element("div", { className: "idle" }), interval));
    const boxes = [...coding.segments, ...drafts].filter(isInView).map((segment) => {
      const times = preview?.find((moved) => sameTimes(moved.segment, segment))?.to ?? segment;
      const hasRoom = !duration || lengthOf(times) * pxPerSecond >= NARROWEST_LABELLED_PX;
      return viewport.place(this.#box(segment, hasRoom), times);
    });
    this.element.replaceChildren(...idle, ...boxes);
  }

  #box(segment, hasRoom) {
    const { label, state } = segment;
    const box = element("div", { className: `segment ${state}`, title: `${labelText(label)} (${state})` });
    box.classList.toggle("selected", this.#state.draft ? state === "draft" : segment === this.#state.selected);
    this.#segments.set(box, segment);
    if (!hasRoom) return box;
    const objects = labelText({ ...label, verb: "" });
    box.append(element("p", {}, element("b", {}, MARKS[state] + label.verb), element("span", {}, objects)));
    if (this.#hasHandles && this.#state.duration && state !== "draft") box.append(handle("start_s"), handle("end_s"));
    return box;
  }
}

function handle(edge) {
  const made = element("div", { className: "handle" });
  made.dataset.edge = edge;
  return made;
}
