// What the page shows. Views listen for the parts that they draw, and never tell each other what has changed.
import { Coding, isChecked } from "./coding.js";
import { JUST_INSIDE_S, clamp, holds } from "./time.js";

export class State {
  /** Each recording's position, name and progress. */
  recordings = [];
  /** The open recording: its `position`, and its `footage` or null. */
  recording = null;
  coding = new Coding();
  time = 0;
  /** Always the segment at the playhead, so that nothing can be confirmed but what is on screen. */
  selected = null;
  /** An interval that the person has marked, or null. */
  range = null;
  /** The times of a segment that is being added and has no label yet, or null. */
  draft = null;
  /** The latest word to the person: its `text`, and whether it `isError`. */
  message = null;

  #events = new EventTarget();
  #latest = this.coding;

  /** Calls `listener` whenever one of the named parts changes. "seek" is a move that the video must follow. */
  on(parts, listener) {
    for (const part of parts) this.#events.addEventListener(part, () => listener());
  }

  set(parts) {
    Object.assign(this, parts);
    this.#announce(...Object.keys(parts));
  }

  say(text, { isError = false } = {}) {
    this.set({ message: { text, isError } });
  }

  /** The newest coding, which differs from the one on show only while the selected guess is spared a revision. */
  get latest() {
    return this.#latest;
  }

  /** The footage's length. Without footage, it is as far as the coding goes. */
  get duration() {
    const { segments, idle } = this.coding;
    return this.recording?.footage?.duration_s ?? Math.max(segments.at(-1)?.end_s ?? 0, idle.at(-1)?.end_s ?? 0);
  }

  /** The playhead's time, or the end of the segment or recording if it is only just inside that. */
  get snappedTime() {
    return [this.selected?.end_s, this.duration].find((end) => end - this.time < 2 * JUST_INSIDE_S) ?? this.time;
  }

  /** Shows a recording, from the start of its first unchecked segment. */
  open(recording, coding) {
    const time = coding.nextUnchecked(-1)?.start_s ?? 0;
    this.#latest = coding;
    this.set({ recording, coding, time, selected: coding.at(time), range: null, draft: null, message: null });
  }

  /** Takes a coding, unless it is no newer. A revision spares the selected guess until the playhead leaves it. */
  update(coding) {
    if (!coding.isNewerThan(this.#latest)) return;
    const isKept = coding.version === this.coding.version && this.selected && !isChecked(this.selected);
    this.#latest = coding;
    this.#show(isKept ? coding.keeping(this.selected) : coding);
  }

  /** Moves the playhead, and the video with it. */
  seek(time) {
    this.follow(clamp(time, 0, this.duration - JUST_INSIDE_S));
    this.#announce("seek");
  }

  /** Moves the playhead to where the video is. */
  follow(time) {
    this.time = time;
    if (this.draft && !holds(this.draft, time)) this.set({ draft: null });
    if (this.coding.at(time) !== this.selected) this.#show(this.#latest);
    this.#announce("time");
  }

  #show(coding) {
    const selected = coding.at(this.time);
    this.set({ ...(coding !== this.coding && { coding }), ...(selected !== this.selected && { selected }) });
  }

  #announce(...parts) {
    for (const part of parts) this.#events.dispatchEvent(new Event(part));
  }
}
