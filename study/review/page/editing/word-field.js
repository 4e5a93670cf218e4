// A field that takes a word of the codebook. A new word is offered last, and is never taken unless it is picked.
import { byId, element } from "../views/dom.js";
import { matches, plain } from "./matching.js";

const MOST_OFFERED = 8;

export class WordField {
  /** Called when a word is picked with Enter or the mouse. */
  onPick = () => {};

  #state;
  #part;
  #list;
  #options = [];
  #active = -1;
  /** The word that the person has picked as new, or null. */
  #declared = null;

  /** `part` is "verb" or "noun". */
  constructor(state, id, part) {
    this.#state = state;
    this.#part = part;
    this.input = byId(id);
    this.#list = byId(`${id}-words`);
    this.input.onfocus = () => this.input.select();
    this.input.oninput = () => this.#offer(this.#text);
    this.input.onclick = () => this.#offer("");
    this.input.onblur = () => this.#show([], -1);
    this.input.onkeydown = (event) => this.#press(event);
    this.#list.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
  }

  /** Its word, which may be empty. Throws if that is neither in the codebook nor declared to be new. */
  get word() {
    const text = this.#text;
    if (!text || this.isNew || this.#words.includes(text)) return text;
    throw new Error(
      `“${text}” is not in the codebook. Pick a word from the list, or pick “New ${this.#part}” to add it.`,
    );
  }

  set word(word) {
    this.input.value = word;
    this.#declared = null;
    this.#show([], -1);
  }

  get isNew() {
    return this.#text === this.#declared;
  }

  get #text() {
    return this.#words.includes(this.input.value) ? this.input.value : this.input.value.trim();
  }

  get #words() {
    return this.#state.codebook[this.#part];
  }

  #offer(text) {
    const found = (text ? matches(text, this.#words) : this.#words).slice(0, MOST_OFFERED);
    const mayBeNew = text && !found.some((word) => plain(word) === plain(text) && word.length === text.length);
    const options = [...found.map((word) => ({ word })), ...(mayBeNew ? [{ word: text, isNew: true }] : [])];
    this.#show(options, text && found.length ? 0 : -1);
  }

  #press(event) {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (!this.#options.length) this.#offer("");
      const count = this.#options.length;
      this.#show(
        this.#options,
        event.key === "ArrowDown" ? (this.#active + 1) % count : (Math.max(this.#active, 0) + count - 1) % count,
      );
    } else if (event.key === "Tab") {
      this.#take(this.#options[this.#active]);
    } else if (event.key === "Enter" && !event.repeat) {
      this.#pick(this.#options[this.#active]);
    }
  }

  #pick(option) {
    this.#take(option);
    this.onPick();
  }

  #take(option) {
    if (!option) return;
    this.word = option.word;
    if (option.isNew) this.#declared = option.word;
  }

  #show(options, active) {
    [this.#options, this.#active] = [options, active];
    const items = options.map((option, index) => {
      const text = option.isNew ? `+ New ${this.#part} “${option.word}”` : option.word;
      const properties = { id: `${this.#list.id}-${index}`, role: "option", className: option.isNew ? "new" : "" };
      return element(
        "li",
        { ...properties, ariaSelected: String(index === active), onclick: () => this.#pick(option) },
        text,
      );
    });
    this.#list.replaceChildren(...items);
    this.#list.hidden = items.length === 0;
    this.input.ariaExpanded = String(items.length > 0);
    this.input.setAttribute("aria-activedescendant", items[active]?.id ?? "");
  }
}
