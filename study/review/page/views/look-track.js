// The timeline's track of fixations. It makes elements only for what is in view, and at most one for a pixel.
import { lookText } from "../model/looks.js";
import { lengthOf } from "../model/time.js";
import { element } from "./dom.js";
import { MARKS } from "./tracks.js";

const NARROWEST_LABELLED_PX = 18;

export class LookTrack {
  element = element("div", { className: "track looks" });
  parts = ["looks", "look"];
  #state;
  #indices = new WeakMap();

  constructor(state) {
    this.#state = state;
    this.element.onpointerdown = (down) => {
      const index = this.#indices.get(down.target.closest(".look"));
      if (index === undefined || down.button !== 0) return;
      down.stopPropagation();
      state.selectLook(index);
    };
  }

  draw(viewport) {
    const { looks, look: selected, duration } = this.#state;
    const pxPerSecond = this.element.clientWidth / lengthOf(viewport);
    const share = viewport.whole / looks.items.length;
    const boxes = [];
    let drawnUntil = -Infinity;
    looks.items.forEach((look, rank) => {
      const times = duration ? look : { start_s: rank * share, end_s: (rank + 1) * share };
      const isInView = times.start_s <= viewport.end_s && times.end_s >= viewport.start_s;
      const isCovered = (times.end_s - drawnUntil) * pxPerSecond < 1 && look !== selected;
      if (!isInView || isCovered) return;
      drawnUntil = times.end_s;
      boxes.push(viewport.place(this.#box(look, lengthOf(times) * pxPerSecond >= NARROWEST_LABELLED_PX), times));
    });
    this.element.replaceChildren(...boxes);
  }

  #box(look, hasRoom) {
    const text = look.state === "uncoded" ? "" : MARKS[look.state] + lookText(look);
    const box = element("div", { className: `look ${look.state}`, title: `${lookText(look)} (${look.state})` });
    box.classList.toggle("selected", look === this.#state.look);
    box.classList.toggle("none", look.noun === null);
    box.append(hasRoom ? text : "");
    this.#indices.set(box, look.index);
    return box;
  }
}
