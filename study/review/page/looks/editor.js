// Coding fixations one by one: each answer is saved, and the next unchecked fixation comes on screen.
import { caughtUp, nextUnfinished } from "../editing/guide.js";
import { WordField } from "../editing/word-field.js";
import { isChecked } from "../model/coding.js";
import { placeOf } from "../model/looks.js";
import { byId } from "../views/dom.js";
import { answersFor } from "../views/panel.js";

/** How long the next fixation waits for its guess to learn. It is less than a quick coder takes between keys. */
const LEARNING_WAIT_MS = 200;

export class LookEditor {
  #state;
  #connection;
  #player;
  /** Whether an answer is under way, until the next fixation is on screen. */
  #isBusy = false;

  constructor(state, connection, player) {
    this.#state = state;
    this.#connection = connection;
    this.#player = player;
    this.noun = new WordField(state, "look-noun", "noun");
    this.noun.onPick = () => this.#submit();
    const form = byId("look-form");
    form.onsubmit = (event) => event.preventDefault();
    form.addEventListener("focusin", () => player.pause());
    form.addEventListener("focusout", () => document.hasFocus() && this.#fill());
    state.on(["look", "lost"], () => {
      this.noun.input.disabled = Boolean(state.lost) || !state.look;
      if (document.activeElement !== this.noun.input) this.#fill();
    });
  }

  /** Confirms the guess on screen, or takes what is typed. With neither, it only goes on. */
  confirm() {
    const { look } = this.#state;
    if (look && this.noun.input.value !== (look.noun ?? "")) return this.#submit();
    const isGuess = look && !isChecked(look) && look.state !== "uncoded";
    return isGuess ? this.answer(look.noun) : this.#goOnAfter(() => {});
  }

  /** Takes one of the answers that are on show. */
  choose(index) {
    const answer = answersFor(this.#state)[index];
    if (answer) return this.answer(answer.noun);
  }

  /** Says that the fixation on screen is on a noun, or with null on none, and goes on. */
  answer(noun, { allowNew = false } = {}) {
    const operation = { kind: "check looks", fixations: [placeOf(this.#state.look)], noun };
    return this.#goOnAfter(() => this.#connection.edit(() => ({ operation, allowNew })));
  }

  reset() {
    const operation = { kind: "reset looks", fixations: [placeOf(this.#state.look)] };
    return this.#connection.edit(() => ({ operation }));
  }

  /** Shows the least sure fixation but the one on screen, here or in the next unfinished recording. */
  async offerNext() {
    const state = this.#state;
    const unfinished = state.looks.unchecked.length ? null : this.#nextUnfinished();
    if (unfinished) return this.#connection.open(unfinished.position);
    const ranked = state.latestLooks.unchecked.sort((one, other) => one.confidence - other.confidence);
    this.#show(ranked[(ranked.findIndex(({ index }) => index === state.look?.index) + 1) % ranked.length]);
  }

  /** A call before the next fixation is on screen does nothing, so that none is ever answered unseen. */
  async #goOnAfter(edit) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      this.#player.pause();
      const state = this.#state;
      const { look, time, recording } = state;
      const hasLeft = () => state.look?.index !== look?.index || state.time !== time || state.recording !== recording;
      await edit();
      await caughtUp(() => !hasLeft() && state.learning.looks_behind.includes(recording.position), LEARNING_WAIT_MS);
      if (hasLeft()) return;
      const { latestLooks } = state;
      this.#show(latestLooks.after(look, time).find((other) => !isChecked(other)) ?? latestLooks.unchecked[0]);
      await this.#player.settled();
    } finally {
      this.#isBusy = false;
    }
  }

  #show(look) {
    if (look) return this.#state.selectLook(look.index);
    const more = this.#nextUnfinished() ? "Press U for the next recording." : "No other recording has any.";
    this.#state.say(`This recording has no fixation left to check. ${more}`);
  }

  #nextUnfinished() {
    return nextUnfinished(this.#state, ({ looks }) => looks.unchecked);
  }

  #submit() {
    const saved = this.answer(this.noun.word || null, { allowNew: this.noun.isNew });
    this.noun.input.blur();
    return saved;
  }

  #fill() {
    this.noun.word = this.#state.look?.noun ?? "";
  }
}
