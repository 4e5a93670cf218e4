// The fields in which a label and times are typed. They show the selected segment again when the focus leaves them.
import { sameLabel } from "../model/coding.js";
import { formatTime, lengthOf, parseTime } from "../model/time.js";
import { byId, element } from "../views/dom.js";
import { WordField } from "./word-field.js";

const NO_LABEL = { verb: "", noun: "", other_nouns: [] };

export class Form {
  #state;
  #editor;
  #element = byId("form");
  #times = { start_s: byId("start"), end_s: byId("end") };
  #otherNouns = [];

  constructor(state, editor, player) {
    this.#state = state;
    this.#editor = editor;
    this.verb = new WordField(state, "verb", "verb");
    this.noun = new WordField(state, "noun", "noun");
    this.other = new WordField(state, "other", "noun");
    this.verb.onPick = () => (state.draft && this.verb.word ? this.noun.input.focus() : this.submit());
    this.noun.onPick = this.other.onPick = () => this.submit();
    for (const input of Object.values(this.#times)) {
      input.onfocus = () => input.select();
      input.onkeydown = ({ key }) => key === "Enter" && this.#submitTimes();
    }
    this.#element.onsubmit = (event) => event.preventDefault();
    this.#element.addEventListener("focusin", () => player.pause());
    this.#element.addEventListener("focusout", ({ relatedTarget }) => {
      if (document.hasFocus() && !this.#element.contains(relatedTarget) && !state.draft) this.#fill();
    });
    this.#element.addEventListener("keydown", ({ key }) => key === "Escape" && state.set({ draft: null }));
    this.#follow(state);
  }

  /** Whether what is typed is yet to be saved. */
  get isChanged() {
    const { draft, selected } = this.#state;
    if (draft || !selected) return Boolean(draft);
    const typed = { verb: this.verb.input.value, noun: this.noun.input.value, other_nouns: this.#otherNouns };
    return this.other.input.value !== "" || !sameLabel(typed, selected.label);
  }

  /** Saves the label that is typed. Throws if it has no verb, or a word that is not in the codebook. */
  submit() {
    const fields = [this.verb, this.noun, this.other];
    const [verb, noun, other] = fields.map((field) => field.word);
    if (!verb) throw new Error("A segment needs a verb.");
    const label = { verb, noun, other_nouns: [...this.#otherNouns, other].filter(Boolean) };
    const saved = this.#editor.label(label, { allowNew: fields.some((field) => field.isNew) });
    document.activeElement.blur();
    return saved;
  }

  /** A new coding has new objects for the same segments, and must not wipe out what is being typed. */
  #follow(state) {
    let shown = null;
    state.on(["selected", "draft", "lost"], () => {
      const target = state.draft
        ? "draft"
        : JSON.stringify([state.recording?.position, state.selected?.start_s, state.selected?.label]);
      const isTyping = state.draft || this.#element.contains(document.activeElement);
      const isNew = target !== shown;
      shown = target;
      this.#element.firstElementChild.disabled = Boolean(state.lost) || !(state.draft ?? state.selected);
      if (isNew || !isTyping) this.#fill();
      if (isNew && state.draft) this.verb.input.focus();
    });
  }

  #fill() {
    const { draft, selected } = this.#state;
    const label = (!draft && selected?.label) || NO_LABEL;
    [this.verb.word, this.noun.word, this.other.word] = [label.verb, label.noun, ""];
    this.#showOtherNouns(label.other_nouns);
    this.#fillTimes();
  }

  #fillTimes() {
    const { draft, selected, duration } = this.#state;
    const times = draft ?? selected;
    for (const [edge, input] of Object.entries(this.#times)) {
      input.value = input.defaultValue = times && duration ? formatTime(times[edge]) : "";
      input.disabled = !duration;
    }
  }

  #showOtherNouns(nouns) {
    this.#otherNouns = nouns;
    const remove = (noun) => {
      this.#showOtherNouns(nouns.filter((other) => other !== noun));
      if (!this.#state.draft) this.submit();
    };
    const chip = (noun) =>
      element(
        "button",
        { type: "button", title: `Remove ${noun}`, onclick: () => remove(noun) },
        element("span", {}, noun),
        "×",
      );
    byId("chips").replaceChildren(...nouns.map((noun) => element("li", {}, chip(noun))));
  }

  /** Only a time that was retyped is read, since the fields show times rounded. */
  #submitTimes() {
    const { draft, selected } = this.#state;
    const retyped = Object.entries(this.#times).filter(([, input]) => input.value !== input.defaultValue);
    const typed = Object.fromEntries(retyped.map(([edge, input]) => [edge, parseTime(input.value)]));
    const { start_s, end_s } = { ...(draft ?? selected), ...typed };
    if (lengthOf({ start_s, end_s }) <= 0) throw new Error("A segment must start before it ends.");
    if (draft) {
      this.#state.set({ draft: { start_s, end_s } });
      this.#fillTimes();
      return this.verb.input.focus();
    }
    document.activeElement.blur();
    if (retyped.length) this.#editor.setTimes(selected, { start_s, end_s });
  }
}
