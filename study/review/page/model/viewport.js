// The part of a recording that the timeline shows.
import { clamp, lengthOf } from "./time.js";

const SHORTEST_SPAN_S = 0.5;
/** A recording opens with three quarters of its segments at least this wide, which is enough to read a label. */
const READABLE_PX = 76;
const USUAL_SEGMENT_S = 3;
/** A playhead that leaves the view comes back in this far along it. */
const LEAD_SHARE = 0.2;

export class Viewport {
  start_s = 0;
  end_s = 1;
  #state;

  constructor(state) {
    this.#state = state;
  }

  /** The length of all that can be shown. A still image has none, and is given one to draw in. */
  get whole() {
    return this.#state.duration || 1;
  }

  /** Where a time lies, from 0 at the left edge to 1 at the right. */
  shareOf(time) {
    return (time - this.start_s) / lengthOf(this);
  }

  timeAt(share) {
    return this.start_s + share * lengthOf(this);
  }

  /** Places an element over the part of an interval that is in view, or over all of a still image. */
  place(element, interval) {
    const [left, right] = [interval.start_s, this.#state.duration ? interval.end_s : interval.end_s || this.whole].map(
      (time) => clamp(this.shareOf(time), -0.002, 1.002),
    );
    Object.assign(element.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
    return element;
  }

  show(start, span = lengthOf(this)) {
    const fitted = Math.min(Math.max(span, SHORTEST_SPAN_S), this.whole);
    this.start_s = clamp(start, 0, this.whole - fitted);
    this.end_s = this.start_s + fitted;
    this.#state.set({ viewport: this });
  }

  /** Magnifies by a factor, while a time keeps its place. */
  zoom(factor, time) {
    const span = Math.max(lengthOf(this) / factor, SHORTEST_SPAN_S);
    this.show(time - clamp(this.shareOf(time), 0, 1) * span, span);
  }

  /** Scrolls, if need be, so that a time is in view. */
  reveal(time) {
    if (time < this.start_s || time > this.end_s) this.show(time - LEAD_SHARE * lengthOf(this));
  }

  /** Shows the playhead, at a scale at which most labels can be read in a timeline of some width. */
  showReadably(widthPx) {
    const lengths = this.#state.intervals.map(lengthOf).sort((one, other) => one - other);
    const span = ((lengths[Math.floor(lengths.length / 4)] || USUAL_SEGMENT_S) * widthPx) / READABLE_PX;
    this.show(this.#state.time - LEAD_SHARE * span, this.#state.duration ? span : this.whole);
  }
}
