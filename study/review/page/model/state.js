// What the page shows. Views listen for the parts that they draw, and never tell each other what has changed.
import { Coding, isChecked } from "./coding.js";
import { Looks } from "./looks.js";
import { JUST_INSIDE_S, clamp, holds, middleOf } from "./time.js";

export class State {
  /** Each recording's position, name and progress. */
  recordings = [];
  /** The open recording: its `position`, and its `footage` or null. */
  recording = null;
  coding = new Coding();
  time = 0;
  /** Always the segment at the playhead, so that nothing can be confirmed but what is on screen. */
  selected = null;
  looks = new Looks();
  /** The fixation at the playhead, or null. Of several at one time, as on a still image, it is the one chosen. */
  look = null;
  /** What the panel shows and the keys act on: "actions" or "looks". */
  track = "actions";
  /** An interval that the person has marked, or null. */
  range = null;
  /** The times of a segment that is being added and has no label yet, or null. */
  draft = null;
  /** The latest word to the person: its `text`, and whether it `isError`. */
  message = null;

  #events = new EventTarget();
  #latest = this.coding;
  #latestLooks = this.looks;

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

  /** The newest looks, which differ from those on show as `latest` does. */
  get latestLooks() {
    return this.#latestLooks;
  }

  /** The segments or the fixations, whichever are of the track. */
  get intervals() {
    return this.track === "looks" ? this.looks.items : this.coding.segments;
  }

  /** The footage's length. Without footage, it is as far as the coding goes. */
  get duration() {
    const { segments, idle } = this.coding;
    return (
      this.recording?.footage?.duration_s ??
      Math.max(...[segments, idle, this.looks.items].map((all) => all.at(-1)?.end_s ?? 0))
    );
  }

  /** The playhead's time, or the end of the segment or recording if it is only just inside that. */
  get snappedTime() {
    return [this.selected?.end_s, this.duration].find((end) => end - this.time < 2 * JUST_INSIDE_S) ?? this.time;
  }

  /** Shows a recording, from the start of its first unchecked segment or the middle of its first such fixation. */
  open(recording, coding, looks) {
    const first = this.track === "looks" ? (looks.unchecked[0] ?? looks.items[0]) : null;
    const time = first ? middleOf(first) : (coding.nextUnchecked(-1)?.start_s ?? 0);
    [this.#latest, this.#latestLooks] = [coding, looks];
    const atPlayhead = { selected: coding.at(time), look: first ?? looks.at(time) };
    this.set({ recording, coding, looks, time, ...atPlayhead, range: null, draft: null, message: null });
  }

  /** Takes a coding, unless it is no newer. A revision spares the selected guess until the playhead leaves it. */
  update(coding) {
    if (!coding.isNewerThan(this.#latest)) return;
    const isKept =
      coding.segments_version === this.coding.segments_version && this.selected && !isChecked(this.selected);
    this.#latest = coding;
    this.#show(isKept ? coding.keeping(this.selected) : coding);
  }

  /** Takes news of the fixations. A revision spares the guess at the playhead, as it does for segments. */
  updateLooks(news) {
    const latest = this.#latestLooks.updated(news);
    if (latest === this.#latestLooks) return;
    this.#latestLooks = latest;
    const { look } = this;
    this.#showLook(look && !isChecked(look) ? latest.keeping(look) : latest, look?.index);
  }

  /** Moves the playhead to the middle of a fixation, which is the frame that kgtool looked at. */
  selectLook(index) {
    if (index !== this.look?.index) this.#showLook(this.#latestLooks, index);
    this.seek(middleOf(this.look));
    if (index !== this.look?.index) this.#showLook(this.#latestLooks, index); // It lies at the footage's very end.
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
    const look = this.look && holds(this.look, time) ? this.look : this.looks.at(time);
    if (look !== this.look) this.#showLook(this.#latestLooks, look?.index);
    this.#announce("time");
  }

  #showLook(looks, index) {
    this.set({ ...(looks !== this.looks && { looks }), look: looks.withIndex(index) });
  }

  #show(coding) {
    const selected = coding.at(this.time);
    this.set({ ...(coding !== this.coding && { coding }), ...(selected !== this.selected && { selected }) });
  }

  #announce(...parts) {
    for (const part of parts) this.#events.dispatchEvent(new Event(part));
  }
}
