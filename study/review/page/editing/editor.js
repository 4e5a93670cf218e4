// What a person can do to the coding. An edit acts at the time where the playhead was when it was asked for.
import { asShown, isChecked, sameLabel } from "../model/coding.js";
import { JUST_INSIDE_S, between, holds, lengthOf, middleOf, overlaps, toMillisecond } from "../model/time.js";
import { boundaryOwner, moving, newTimes, resetTimes } from "./targets.js";

const CHANGED = "The segment changed before that was done. Look at it, and try again.";

export class Editor {
  #state;
  #connection;
  #player;

  constructor(state, connection, player) {
    this.#state = state;
    this.#connection = connection;
    this.#player = player;
  }

  /** Confirms the selected segment, if it is still as it was shown when its turn comes. */
  confirm() {
    const shown = this.#state.selected;
    return this.#connection.edit(() => {
      const segment = this.#state.selected;
      const isAsShown =
        segment && overlaps(segment, shown) && (isChecked(segment) || sameLabel(segment.label, shown.label));
      if (!isAsShown) throw new Error(CHANGED);
      return { operation: { kind: "check", segment: asShown(segment) } };
    });
  }

  /** Gives a label to the segment that is being added, or else to the selected one. */
  label(label, { allowNew = false } = {}) {
    const { draft, time } = this.#state;
    return this.#connection.edit((coding) => {
      const times = draft ?? required(coding.at(time));
      const then = () => this.#state.draft === draft && this.#state.set({ draft: null });
      return { operation: { kind: "check", segment: asShown({ ...times, label }) }, allowNew, then };
    });
  }

  /** Takes one of the alternatives that are on show. */
  choose(index) {
    const alternative = this.#state.selected?.guess?.alternatives[index];
    if (alternative && !this.#state.draft) return this.label(alternative.label);
  }

  /** Moves a start or an end to the playhead. */
  moveToPlayhead(edge) {
    const { time } = this.#state;
    return this.#move(
      (coding) => moving(coding, required(boundaryOwner(coding, time, edge)), edge, toMillisecond(time)),
      edge,
    );
  }

  /** Moves an edge of a segment to a time. */
  moveEdge(segment, edge, time, options) {
    return this.#move((coding) => moving(coding, required(coding.at(middleOf(segment))), edge, time, options), edge);
  }

  /** Gives a segment other times. If that moves only one edge, it is as if the edge were moved to the playhead. */
  setTimes(segment, to) {
    const moved = ["start_s", "end_s"].filter((edge) => to[edge] !== segment[edge]);
    if (moved.length === 1) return this.moveEdge(segment, moved[0], to[moved[0]]);
    return this.#move(() => ({ kind: "move", segment: asShown(segment), to }), "start_s");
  }

  /** Starts a new segment, by default in the range or at the playhead. It is stored only once it has a label. */
  startDraft(
    times = this.#markedRange() ?? newTimes(this.#state.coding, this.#state.snappedTime, this.#state.duration),
  ) {
    this.#player.pause();
    if (!holds(times, this.#state.time)) this.#state.seek(times.start_s);
    this.#state.set({ draft: times, range: null });
  }

  /** The playhead is left in the earlier part, so that the later one is free to be guessed anew. */
  split() {
    const { time } = this.#state;
    const at_s = toMillisecond(time);
    return this.#connection.edit((coding) => {
      const segment = required(coding.at(time));
      if (at_s <= toMillisecond(segment.start_s))
        throw new Error("Move the playhead to where the segment should be split.");
      return {
        operation: { kind: "split", segment: asShown(segment), at_s },
        then: () => this.#rest(time, at_s - JUST_INSIDE_S),
      };
    });
  }

  /** Joins the selected segment to the next. In a gap, it joins those on either side. */
  join() {
    return this.#atPlayhead((coding, time) => {
      const [first, following] = [coding.at(time) ?? coding.before(time), coding.after(time)];
      return { kind: "join", segment: asShown(required(first)), following: asShown(required(following)) };
    });
  }

  delete() {
    return this.#atPlayhead((coding, time) => ({ kind: "delete", segment: asShown(required(coding.at(time))) }));
  }

  reset() {
    const range = this.#takeRange();
    return this.#atPlayhead((coding, time) => ({ kind: "reset", time: range ?? required(resetTimes(coding, time)) }));
  }

  /** Sets one end of a range at the playhead, then the other, and then clears the range. */
  mark() {
    const { range, snappedTime: time } = this.#state;
    this.#state.set({ range: this.#markedRange() ? null : between(range?.start_s ?? time, time) });
  }

  /** Says that the marked range, or all up to the playhead, is right as it is shown. */
  markReviewed() {
    const reviewed = this.#takeRange() ?? between(0, this.#state.snappedTime);
    return this.#atPlayhead((coding) => ({
      kind: "review",
      time: reviewed,
      segments: coding.during(reviewed).map(asShown),
    }));
  }

  /** `step` is "undo" or "redo". */
  travel(step) {
    return this.#connection.edit((coding) => {
      if (!coding[step]) throw new Error(`There is nothing to ${step} in this recording.`);
      return { operation: step };
    });
  }

  #atPlayhead(operationAt) {
    const { time } = this.#state;
    return this.#connection.edit((coding) => ({ operation: operationAt(coding, time) }));
  }

  /** The playhead is left just inside the edge that has moved, so that the panel shows that segment. */
  #move(operationIn, edge) {
    const { time } = this.#state;
    return this.#connection.edit((coding) => {
      const operation = operationIn(coding);
      const inside = edge === "end_s" ? operation.to.end_s - JUST_INSIDE_S : operation.to.start_s;
      return { operation, then: () => this.#rest(time, inside) };
    });
  }

  /** Moves the playhead after an edit, unless it has gone on from where it was. */
  #rest(from, to) {
    if (this.#state.time === from && !this.#player.isPlaying) this.#state.seek(to);
  }

  #markedRange() {
    const { range } = this.#state;
    return range && lengthOf(range) > 0 ? range : null;
  }

  #takeRange() {
    const range = this.#markedRange();
    this.#state.set({ range: null });
    return range;
  }
}

function required(target) {
  if (!target) throw new Error("There is no segment here to do that to.");
  return target;
}
