// The grid's groups of tiles, and which are selected. A tile can be selected only once its picture has been on screen.
//
// A crop is a look with the `position` and the `name` of its recording.
import { isChecked } from "../model/coding.js";
import { lookText } from "../model/looks.js";
import { formatTime } from "../model/time.js";
import { byId, element, percent } from "../views/dom.js";
import { MARKS } from "../views/tracks.js";

/** A group shows this many crops at first, and as many more on request, so that a large one hides no other. */
const PAGE = 60;
/** So much of a tile must be in view for it to count as seen. */
const SEEN_SHARE = 0.6;
/** Pictures are fetched this far ahead of the scroll. */
const AHEAD = "300px";

export class Tiles {
  /** Called when the selection changes. */
  onSelect = () => {};
  /** Called with a crop that is double-clicked. */
  onOpen = () => {};

  #element = byId("groups");
  #pictures;
  #crops = new Map();
  #inView = new Set();
  #seen = new Set();
  #selected = new Set();
  #anchor = null;
  /** The groups in the order in which they were first shown, which regrouping keeps. */
  #order = [];
  #nearby = new IntersectionObserver((entries) => entries.forEach((entry) => this.#approach(entry)), {
    root: this.#element,
    rootMargin: AHEAD,
  });
  #visible = new IntersectionObserver((entries) => entries.forEach((entry) => this.#appear(entry)), {
    root: this.#element,
    threshold: SEEN_SHARE,
  });

  constructor(pictures) {
    this.#pictures = pictures;
  }

  /** The selected crops. */
  get selection() {
    return [...this.#selected].map((tile) => this.#crops.get(tile));
  }

  /** Shows crops by their answer, least sure first. Unless it `isAfresh`, the groups and the scroll stay in place. */
  draw(crops, { isAfresh }) {
    const ranked = crops.toSorted(
      (one, other) => isChecked(one) - isChecked(other) || one.confidence - other.confidence,
    );
    const groups = Map.groupBy(ranked, (crop) => (crop.state === "uncoded" ? undefined : crop.noun));
    this.#order = [...new Set([...(isAfresh ? [] : this.#order), ...groups.keys()])];
    const scrollTop = isAfresh ? 0 : this.#element.scrollTop;
    for (const observer of [this.#nearby, this.#visible]) observer.disconnect();
    for (const tiles of [this.#crops, this.#inView, this.#seen]) tiles.clear();
    this.#pictures.dropAll();
    this.clear();
    const sections = this.#order.filter((noun) => groups.has(noun)).map((noun) => this.#group(groups.get(noun)));
    this.#element.replaceChildren(...(sections.length ? sections : ["There are no fixations here."]));
    this.#element.scrollTop = scrollTop;
  }

  /** Gives each tile the crop that `latestOf` returns for its own, and moves none. */
  refresh(latestOf) {
    for (const [tile, crop] of this.#crops) this.#label(tile, Object.assign(crop, latestOf(crop)));
  }

  clear() {
    this.#anchor = null;
    this.#select([...this.#selected], false);
  }

  #group(crops) {
    const [tiles, more] = [element("div", { className: "tiles" }), element("button")];
    more.onclick = () => {
      const count = tiles.children.length;
      tiles.append(...crops.slice(count, count + PAGE).map((crop) => this.#tile(crop)));
      const left = crops.length - tiles.children.length;
      Object.assign(more, { hidden: !left, textContent: `Show ${Math.min(left, PAGE)} more of ${left}` });
    };
    more.onclick();
    const selectSeen = () => {
      const unchecked = [...tiles.children].filter((tile) => this.#seen.has(tile) && !isChecked(this.#crops.get(tile)));
      this.#select(unchecked, !unchecked.every((tile) => this.#selected.has(tile)));
    };
    const heading = element(
      "h3",
      {},
      element("span", { className: crops[0].noun === null ? "none" : "" }, lookText(crops[0])),
      element("small", {}, `${crops.filter(isChecked).length} of ${crops.length} checked`),
      element("button", { onclick: selectSeen, title: "The unchecked crops that have been on screen" }, "Select seen"),
    );
    return element("section", {}, heading, tiles, more);
  }

  #tile(crop) {
    const tile = element("button", { ariaPressed: "false" }, element("img", { alt: "" }), element("small"));
    tile.onclick = (event) => this.#click(tile, event);
    tile.ondblclick = () => this.onOpen(crop);
    this.#crops.set(tile, crop);
    this.#label(tile, crop);
    for (const observer of [this.#nearby, this.#visible]) observer.observe(tile);
    return tile;
  }

  #label(tile, crop) {
    const isGuess = !isChecked(crop) && crop.state !== "uncoded";
    tile.className = `tile ${crop.state}`;
    tile.title = `${lookText(crop)} (${crop.state}), ${crop.name} at ${formatTime(crop.start_s)}`;
    tile.lastChild.textContent =
      MARKS[crop.state] + (isGuess ? percent(crop.confidence) : isChecked(crop) ? lookText(crop) : "");
  }

  #approach({ target: tile, isIntersecting }) {
    const [crop, picture] = [this.#crops.get(tile), tile.firstChild];
    if (!crop || picture.src) return;
    if (!isIntersecting) return this.#pictures.drop(crop);
    picture.onload = () => this.#notice(tile);
    this.#pictures.want(crop, (url) => Object.assign(picture, url ? { src: url } : { alt: "No picture" }));
  }

  #appear({ target: tile, intersectionRatio }) {
    this.#inView[intersectionRatio >= SEEN_SHARE ? "add" : "delete"](tile);
    this.#notice(tile);
  }

  #notice(tile, isInView = this.#inView.has(tile)) {
    if (!isInView || !tile.firstChild.naturalWidth || !this.#crops.has(tile)) return;
    this.#seen.add(tile);
    tile.dataset.seen = "";
  }

  #click(tile, { shiftKey }) {
    this.#notice(tile, true);
    if (shiftKey && this.#anchor) {
      const tiles = [...this.#element.querySelectorAll(".tile")];
      const ends = [tiles.indexOf(this.#anchor), tiles.indexOf(tile)];
      this.#select(tiles.slice(Math.min(...ends), Math.max(...ends) + 1), this.#selected.has(this.#anchor));
    } else {
      this.#anchor = tile;
      this.#select([tile], !this.#selected.has(tile));
    }
  }

  #select(tiles, isSelected) {
    for (const tile of tiles.filter((one) => !isSelected || this.#seen.has(one))) {
      this.#selected[isSelected ? "add" : "delete"](tile);
      tile.ariaPressed = String(isSelected);
    }
    this.onSelect();
  }
}
