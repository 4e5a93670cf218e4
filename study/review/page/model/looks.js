// One recording's fixations, as `page_data.py` gives them, each with its answer. They are never changed in place.
//
// A look has its fixation's fields, its `index` in the run, a `noun` (null for none), a `confidence`, and a `state`:
// that of a segment, or "uncoded" if there is neither a guess nor an answer.
import { isChecked } from "./coding.js";
import { holds, lengthOf } from "./time.js";

export const nounText = (noun) => noun ?? "none";
export const lookText = (look) => (look.state === "uncoded" ? "not coded" : nounText(look.noun));

/** A fixation as operations name it. */
export const placeOf = ({ start_s, end_s, x, y }) => ({ start_s, end_s, x, y });

export class Looks {
  /** The looks in order of time. */
  items;

  /** `checked` has the coder's answers by index, as of `version`. `fixations` have the guesses, as of `revision`. */
  constructor({ fixations = [], checked = {}, version = -1, revision = -1 } = {}) {
    Object.assign(this, { fixations, checked, version, revision });
    this.items = fixations
      .map((fixation, index) => ({ ...fixation, index, ...answerTo(fixation, checked[index]) }))
      .sort((one, other) => one.start_s - other.start_s);
  }

  /** What the server needs to know, to send only what is new. */
  get known() {
    return { looks_version: this.version, looks_revision: this.revision };
  }

  /** These looks with whichever parts of some news are newer. It is the same object if none is. */
  updated({ fixations, checked, version = -1, revision = -1 }) {
    const newer = {
      ...(version > this.version && { checked, version }),
      ...(revision > this.revision && { fixations, revision }),
    };
    return Object.keys(newer).length ? new Looks({ ...this, ...newer }) : this;
  }

  /** These looks with an earlier guess kept in place of its revision. */
  keeping(look) {
    return new Looks({ ...this, fixations: this.fixations.with(look.index, look) });
  }

  withIndex(index) {
    return this.items.find((look) => look.index === index) ?? null;
  }

  /** The look at a time, or null between two. */
  at(time) {
    return this.items.findLast((look) => holds(look, time)) ?? null;
  }

  /** The looks after one, or after a time if there is none. Those of a still image all have the same time. */
  after(look, time) {
    return look ? this.items.slice(this.#rank(look) + 1) : this.items.filter((other) => other.start_s > time);
  }

  before(look, time) {
    return look ? this.items.slice(0, this.#rank(look)) : this.items.filter((other) => other.start_s < time);
  }

  get unchecked() {
    return this.items.filter((look) => !isChecked(look));
  }

  /** Pairs of a noun and the seconds for which it is looked at, longest first. */
  dwell() {
    const groups = Map.groupBy(
      this.items.filter((look) => look.noun),
      (look) => look.noun,
    );
    return [...groups]
      .map(([noun, looks]) => [noun, looks.reduce((seconds, look) => seconds + lengthOf(look), 0)])
      .sort((one, other) => other[1] - one[1]);
  }

  #rank(look) {
    return this.items.findIndex((other) => other.index === look.index);
  }
}

function answerTo({ alternatives, unsure }, checked) {
  if (checked !== undefined) return { noun: checked, confidence: 1, state: "checked" };
  if (!alternatives.length) return { noun: null, confidence: 0, state: "uncoded" };
  const [noun, confidence] = alternatives[0];
  return { noun, confidence, state: unsure ? "unsure" : "guess" };
}
