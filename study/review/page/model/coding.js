// One recording's segments, as `page_data.py` gives them. A coding is never changed in place.
import { holds, lengthOf, overlaps, sameTimes } from "./time.js";

export const activityOf = (label) => [label.verb, label.noun].filter(Boolean).join(" ");
export const labelText = (label) =>
  activityOf(label) + (label.other_nouns.length ? ` (${label.other_nouns.join(", ")})` : "");
export const isChecked = (segment) => segment.state === "checked";

const words = (label) => JSON.stringify([label.verb, label.noun, label.other_nouns]);
export const sameLabel = (one, other) => words(one) === words(other);

/** A segment as operations name it: by what the person saw. */
export const asShown = ({ start_s, end_s, label }) => ({ start_s, end_s, label });

export class Coding {
  constructor({
    segments = [],
    idle = [],
    version = -1,
    segments_version = -1,
    revision = -1,
    undo = null,
    redo = null,
  } = {}) {
    Object.assign(this, { segments, idle, version, segments_version, revision, undo, redo });
  }

  /** The segment at a time, or null in a gap. Of guesses that overlap, it is the last to start. */
  at(time) {
    return this.segments.findLast((segment) => holds(segment, time)) ?? null;
  }

  /** The reviewed idle interval at a time, or null. */
  idleAt(time) {
    return this.idle.find((interval) => holds(interval, time)) ?? null;
  }

  /** The first segment that starts after a time, or null. */
  after(time) {
    return this.segments.find((segment) => segment.start_s > time) ?? null;
  }

  /** The last segment that starts before the one at a time, or before the time itself in a gap. */
  before(time) {
    const start = this.at(time)?.start_s ?? time;
    return this.segments.findLast((segment) => segment.start_s < start) ?? null;
  }

  during(interval) {
    return this.segments.filter((segment) => overlaps(segment, interval));
  }

  /** The first unchecked segment after a time; failing that, the first of all, or null. */
  nextUnchecked(time) {
    const unchecked = this.segments.filter((segment) => !isChecked(segment));
    return unchecked.find((segment) => segment.start_s > time) ?? unchecked[0] ?? null;
  }

  /** The coding that the server has described as a change to this one. */
  spliced({ same_first, same_last, segments, ...rest }) {
    const [first, last] = [this.segments.slice(0, same_first), this.segments.slice(this.segments.length - same_last)];
    return new Coding({ ...rest, segments: [...first, ...segments, ...last] });
  }

  isNewerThan(other) {
    return this.version > other.version || (this.version === other.version && this.revision > other.revision);
  }

  /** This coding with an earlier guess kept in place of whatever has since been guessed in its time. */
  keeping(kept) {
    const twin = this.segments.find((segment) => sameTimes(segment, kept));
    const others = twin
      ? this.segments.filter((segment) => segment !== twin)
      : this.segments.flatMap((segment) => outside(segment, kept));
    return new Coding({ ...this, segments: [...others, kept].sort((one, other) => one.start_s - other.start_s) });
  }

  /** Pairs of a name and its total seconds, longest first. `nameOf` takes a label, and an empty name is left out. */
  totals(nameOf) {
    const seconds = new Map();
    for (const segment of this.segments) {
      const name = nameOf(segment.label);
      if (name) seconds.set(name, (seconds.get(name) ?? 0) + lengthOf(segment));
    }
    return [...seconds].sort((one, other) => other[1] - one[1]);
  }
}

/** The parts of a segment that lie outside an interval. */
function outside(segment, interval) {
  if (!overlaps(segment, interval)) return [segment];
  const parts = [
    { ...segment, end_s: interval.start_s },
    { ...segment, start_s: interval.end_s },
  ];
  return parts.filter((part) => lengthOf(part) > 0);
}
