// The grid of crops, in which many fixations of one recording or of the study are answered at once.
//
// It shows the guesses as they were when it was last grouped, which happens only at the person's own edit or request.
import { caughtUp } from "../editing/guide.js";
import { WordField } from "../editing/word-field.js";
import { isChecked } from "../model/coding.js";
import { Looks, nounText, placeOf } from "../model/looks.js";
import { byId } from "../views/dom.js";
import { Crops } from "./crops.js";
import { Tiles } from "./tiles.js";

/** A study of stills or of short clips opens whole: its recordings have at most this many fixations on average. */
const FEW_FIXATIONS = 100;
/** A larger study is shown a recording at a time. */
const MOST_FIXATIONS = 20000;
const OPPOSITE = { undo: "redo", redo: "undo" };

export class Grid {
  #state;
  #connection;
  #tiles;
  #dialog = byId("grid");
  #scope = byId("grid-scope");
  /** Each recording's `looks` and its history's `version`, by position, as they were last fetched. */
  #known = new Map();
  /** The grid's edits that can be undone and redone, each with its `name` and its recordings' `positions`. */
  #edits = { undo: [], redo: [] };
  #isBusy = false;

  constructor(state, connection) {
    this.#state = state;
    this.#connection = connection;
    this.#tiles = new Tiles(new Crops(connection));
    this.noun = new WordField(state, "grid-noun", "noun");
    this.noun.onPick = () => this.#moveToTyped();
    this.noun.input.addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault());
    this.#tiles.onOpen = (crop) => this.#showInVideo(crop);
    this.#tiles.onSelect = () => {
      this.noun.input.disabled = !this.selection.length;
      state.set({ grid: this });
    };
    const total = state.recordings.reduce((sum, { looks }) => sum + looks.checked + looks.unchecked, 0);
    this.#scope.hidden = state.recordings.length === 1 || total > MOST_FIXATIONS;
    this.#scope.value = !this.#scope.hidden && total <= FEW_FIXATIONS * state.recordings.length ? "study" : "recording";
    this.#scope.onchange = () => {
      byId("groups").focus();
      return this.regroup({ isAfresh: true });
    };
  }

  get selection() {
    return this.#tiles.selection;
  }

  async open() {
    await this.#fetch();
    this.#dialog.showModal();
    this.#draw({ isAfresh: true });
  }

  async regroup({ isAfresh = false } = {}) {
    await this.#fetch();
    this.#draw({ isAfresh });
  }

  escape() {
    if (this.selection.length) this.#tiles.clear();
    else this.#dialog.close();
  }

  /** Confirms each selected crop as what it is shown as. */
  confirm() {
    const crops = this.selection;
    if (crops.some((crop) => crop.state === "uncoded")) throw new Error("Type their object, or press X for none.");
    return this.#check(crops, (crop) => crop.noun, `confirm ${counted(crops)}`);
  }

  moveTo(noun, allowNew = false) {
    return this.#check(this.selection, () => noun, `move ${counted(this.selection)} to ${nounText(noun)}`, allowNew);
  }

  reset() {
    const crops = this.selection;
    const reset = (own) => [{ kind: "reset looks", fixations: own.map(placeOf) }];
    return this.#edit(crops, reset, `reset ${counted(crops)}`);
  }

  /** `step` is "undo" or "redo". */
  canTravel(step) {
    return this.#edits[step].length > 0;
  }

  travel(step) {
    const edit = this.#edits[step].at(-1);
    const steps = edit.positions.map((position) => ({ position, operation: step }));
    return this.#store(steps, { said: `${step === "undo" ? "Undone" : "Redone"}: ${edit.name}` }, () =>
      this.#edits[OPPOSITE[step]].push(this.#edits[step].pop()),
    );
  }

  get #recordings() {
    const { recordings, recording } = this.#state;
    return recordings.filter(({ position }) => this.#scope.value === "study" || position === recording.position);
  }

  #moveToTyped() {
    const [noun, isNew] = [this.noun.word, this.noun.isNew];
    if (!noun) throw new Error("Type an object, or press Esc and then X for none.");
    this.noun.word = "";
    byId("groups").focus();
    return this.moveTo(noun, isNew);
  }

  #check(crops, nounOf, name, allowNew) {
    const check = ([noun, own]) => ({ kind: "check looks", fixations: own.map(placeOf), noun });
    return this.#edit(crops, (own) => [...Map.groupBy(own, nounOf)].map(check), name, allowNew);
  }

  /** `operationsOn` is given the crops of one recording. */
  #edit(crops, operationsOn, name, allowNew = false) {
    const steps = [...Map.groupBy(crops, (crop) => crop.position)].flatMap(([position, own]) =>
      operationsOn(own).map((operation) => ({ position, operation })),
    );
    return this.#store(steps, { said: `Saved: ${name}`, allowNew }, (positions) => {
      if (positions.length) this.#edits = { undo: [...this.#edits.undo, { name, positions }], redo: [] };
    });
  }

  /** Stores steps, and gives `note` the recordings that changed. The answers show at once, and then the lesson. */
  async #store(steps, { said, allowNew = false }, note) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      const versioned = steps.map((step) => ({ ...step, version: this.#known.get(step.position).version }));
      const { stale, edited } = await this.#connection.editGrid(versioned, allowNew);
      if (stale) {
        await this.regroup();
        throw new Error(stale);
      }
      for (const position of edited) this.#known.get(position).version += 1;
      note(edited);
      this.#tiles.clear();
      this.#state.say(edited.length ? said : "That changes nothing.");
      await this.#fetch();
      this.#tiles.refresh((crop) => this.#answerTo(crop));
    } finally {
      this.#isBusy = false;
    }
    await this.#regroupOnceLearned();
  }

  /** Nothing moves if the person has gone on to select or to scroll. Their next edit regroups. */
  async #regroupOnceLearned() {
    const { scrollTop } = byId("groups");
    const isWorking = () => this.#isBusy || this.selection.length > 0 || byId("groups").scrollTop !== scrollTop;
    const isBehind = ({ position }) => this.#state.learning.looks_behind.includes(position);
    await caughtUp(() => !isWorking() && this.#recordings.some(isBehind));
    if (!isWorking()) await this.#fetch();
    if (!isWorking()) this.#draw({ isAfresh: false });
  }

  /** What a crop shows until the next grouping: a person's answer, or else the guess that its group stands for. */
  #answerTo(crop) {
    const noun = this.#known.get(crop.position).looks.checked[crop.index];
    if (noun !== undefined) return { noun, state: "checked" };
    return isChecked(crop) ? { state: crop.alternatives.length ? "guess" : "uncoded" } : {};
  }

  /** Fetches what is new. An edit from elsewhere ends the grid's own undoing, which would undo that one instead. */
  async #fetch() {
    const wanted = this.#recordings.map(({ position }) => ({ position, ...this.#known.get(position)?.looks.known }));
    const replies = await this.#connection.grid(wanted);
    wanted.forEach(({ position }, number) => {
      const { version, looks } = replies[number];
      const known = this.#known.get(position) ?? { version, looks: new Looks() };
      if (version !== known.version) this.#edits = { undo: [], redo: [] };
      this.#known.set(position, { version, looks: known.looks.updated(looks) });
    });
  }

  #draw(options) {
    const crops = this.#recordings.flatMap(({ position, name }) =>
      this.#known.get(position).looks.items.map((look) => ({ ...look, position, name })),
    );
    byId("grid-progress").textContent = `${crops.filter(isChecked).length} of ${crops.length} checked`;
    this.#tiles.draw(crops, options);
  }

  async #showInVideo({ position, index }) {
    this.#dialog.close();
    if (position !== this.#state.recording.position) await this.#connection.open(position);
    this.#state.set({ track: "looks" });
    this.#state.selectLook(index);
  }
}

const counted = (crops) => (crops.length === 1 ? "1 fixation" : `${crops.length} fixations`);
