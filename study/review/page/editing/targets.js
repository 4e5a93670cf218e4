// What an edit at the playhead acts on. The buttons' captions and the edits themselves both ask here.
import { asShown } from "../model/coding.js";
import { holds, lengthOf, middleOf } from "../model/time.js";

/** In the near half of a segment and this close to its neighbour, the playhead has only just left that neighbour. */
const JUST_PAST_S = 1;
const NEW_SEGMENT_S = 2;

/** The segment whose `edge` ("start_s" or "end_s") would be moved to a time, or null. */
export function boundaryOwner(coding, time, edge) {
  const here = coding.at(time);
  const beside = edge === "end_s" ? coding.before(time) : coding.after(time);
  if (!here || !beside) return here ?? beside;
  const isInNearHalf = edge === "end_s" ? time < middleOf(here) : time > middleOf(here);
  return isInNearHalf && Math.abs(time - beside[edge]) <= JUST_PAST_S ? beside : here;
}

/** The segment on the far side of an edge, or null. */
export function neighbourAt(coding, segment, edge) {
  return edge === "end_s" ? coding.after(segment.start_s) : coding.before(segment.start_s);
}

/** The operation that moves one edge. A neighbour that the edge moves into gives way, and so keeps its other edge. */
export function moving(coding, segment, edge, time, { withNeighbour = false } = {}) {
  const neighbour = neighbourAt(coding, segment, edge);
  const givesWay = neighbour && (withNeighbour || (holds(neighbour, time) && time > neighbour.start_s));
  const to = { start_s: segment.start_s, end_s: segment.end_s, [edge]: time };
  if (lengthOf(to) <= 0) throw new Error("A segment must start before it ends.");
  return { kind: "move", segment: asShown(segment), to, neighbour: givesWay ? asShown(neighbour) : null };
}

/** The times of a segment added at a time: the rest of the segment that is there, or the start of the gap. */
export function newTimes(coding, time, duration) {
  const limit = coding.after(time)?.start_s ?? duration;
  return { start_s: time, end_s: coding.at(time)?.end_s ?? Math.min(time + NEW_SEGMENT_S, limit) };
}

/** The time that a reset gives back to the guesses: idle time, or a segment with what was cut off its guess. */
export function resetTimes(coding, time) {
  const segment = coding.at(time);
  if (!segment) return coding.idleAt(time);
  const { start_s, end_s } = segment;
  const guess = segment.guess ?? segment;
  const idleFrom = coding.idle.find((idle) => idle.end_s === start_s)?.start_s ?? start_s;
  const idleUntil = coding.idle.find((idle) => idle.start_s === end_s)?.end_s ?? end_s;
  return {
    start_s: Math.min(start_s, Math.max(idleFrom, guess.start_s)),
    end_s: Math.max(end_s, Math.min(idleUntil, guess.end_s)),
  };
}
