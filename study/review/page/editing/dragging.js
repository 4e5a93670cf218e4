// Editing with the pointer: moving a boundary, drawing a new segment in a gap, and marking a range.
import { JUST_INSIDE_S, between, clamp, lengthOf, toMillisecond } from "../model/time.js";
import { drag } from "../views/dom.js";
import { neighbourAt } from "./targets.js";

/** A pointer that moves less than this was only clicked. */
const CLICK_PX = 4;
/** No drag makes a segment shorter than this. */
const SHORTEST_S = 0.05;
const OTHER_EDGE = { start_s: "end_s", end_s: "start_s" };

export function allowDragging(state, editor, { timeline, segmentTrack, player }) {
  /** Follows a drag with `move`, which takes a time within `limits`, and then calls `drop`. A mere click seeks. */
  function follow(down, limits, { move, drop = () => {} }) {
    let hasMoved = false;
    down.stopPropagation();
    player.pause();
    drag(timeline.element, down, {
      move(event) {
        hasMoved ||= Math.abs(event.clientX - down.clientX) >= CLICK_PX;
        if (hasMoved) move(clamp(toMillisecond(timeline.timeAt(event)), limits.start_s, limits.end_s));
      },
      drop: () => (hasMoved ? drop() : state.seek(timeline.timeAt(down))),
      end: () => state.unsaved || state.set({ preview: null }),
    });
  }

  function moveBoundary(down, segment, edge) {
    const neighbour = neighbourAt(state.coding, segment, edge);
    const withNeighbour = neighbour?.[OTHER_EDGE[edge]] === segment[edge] && !down.altKey;
    const direction = edge === "end_s" ? 1 : -1;
    const farthest = neighbour ? neighbour[edge] - direction * SHORTEST_S : Math.max(0, direction * state.duration);
    let time;
    follow(down, between(segment[OTHER_EDGE[edge]] + direction * SHORTEST_S, farthest), {
      move(to) {
        time = to;
        const preview = [{ segment, to: { ...segment, [edge]: time } }];
        const isPushed = neighbour && direction * (time - neighbour[OTHER_EDGE[edge]]) > 0;
        if (withNeighbour || isPushed)
          preview.push({ segment: neighbour, to: { ...neighbour, [OTHER_EDGE[edge]]: time } });
        state.seek(time);
        state.set({ preview });
      },
      drop: () => editor.moveEdge(segment, edge, time, { withNeighbour }).finally(() => state.set({ preview: null })),
    });
  }

  /** Marks a range from where the pointer went down, and calls `drop` with it. */
  function markRange(down, limits, drop) {
    const from = clamp(toMillisecond(timeline.timeAt(down)), limits.start_s, limits.end_s);
    const move = (time) => {
      state.seek(time > from ? time - JUST_INSIDE_S : time);
      state.set({ range: between(from, time) });
    };
    follow(down, limits, { move, drop: () => drop?.(state.range) });
  }

  function drawSegment(down) {
    const time = timeline.timeAt(down);
    const gap = between(state.coding.before(time)?.end_s ?? 0, state.coding.after(time)?.start_s ?? state.duration);
    markRange(down, gap, (range) =>
      lengthOf(range) >= SHORTEST_S ? editor.startDraft(range) : state.set({ range: null }),
    );
  }

  // This comes before the timeline's own listener, which scrubs unless a drag is started here.
  timeline.element.firstElementChild.addEventListener("pointerdown", (down) => {
    if (down.button !== 0 || state.lost || !state.duration || state.track !== "actions") return;
    const segment = segmentTrack.segmentOf(down.target);
    if (down.shiftKey) markRange(down, between(0, state.duration));
    else if (down.target.dataset.edge) moveBoundary(down, segment, down.target.dataset.edge);
    else if (!segment && segmentTrack.element.contains(down.target)) drawSegment(down);
  });
}
