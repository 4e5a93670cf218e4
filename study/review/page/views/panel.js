// The segment or the fixation at the playhead: its label, its state, and what else kgtool thought that it might be.
import { isChecked, labelText, sameLabel } from "../model/coding.js";
import { lookText, nounText } from "../model/looks.js";
import { formatTime } from "../model/time.js";
import { byId, element, meter, percent } from "./dom.js";
import { MARKS } from "./tracks.js";

const DIGITS = 9;

/** `choose` is called with an alternative's index when it is clicked. Without it, alternatives are only shown. */
export function showPanel(state, choose) {
  state.on(["selected", "draft", "coding", "look", "track"], () => drawHeading(state));
  state.on(["time"], () => state.selected || drawHeading(state));
  state.on(["selected", "draft", "look", "track", "codebook"], () => drawAlternatives(state, choose));
}

/** The answers that the digits give for the fixation: the guesses or, with none, the codebook's first nouns. */
export function answersFor({ look, codebook }) {
  if (look?.alternatives.length) return look.alternatives.map(([noun, confidence]) => ({ noun, confidence }));
  const nouns = look && codebook ? codebook.noun.filter(Boolean) : [];
  return nouns.slice(0, DIGITS).map((noun) => ({ noun }));
}

function drawHeading(state) {
  const { kind, status, title, place = "" } = state.track === "looks" ? lookHeading(state) : segmentHeading(state);
  Object.assign(byId("state"), { className: kind, textContent: status });
  byId("label").textContent = title;
  byId("place").textContent = place;
}

function segmentHeading({ selected, draft, coding, time, duration }) {
  if (draft) return { kind: "draft", status: "Not saved yet", title: "New segment", place: "Esc cancels" };
  if (!selected && coding.idleAt(time)) return { kind: "idle", status: "✓ Reviewed", title: "Nothing is done here" };
  if (!selected) return { kind: "gap", status: "Not reviewed", title: "No segment here" };
  const place = duration ? `${numberOf(selected, coding.segments)} · ${timesOf(selected, 1)}` : "";
  return { kind: selected.state, status: statusOf(selected), title: labelText(selected.label), place };
}

function lookHeading({ look, looks, duration }) {
  if (!look) return { kind: "gap", status: "Between fixations", title: "No fixation here" };
  const title = { uncoded: "What is looked at?" }[look.state] ?? look.noun ?? "None of the objects";
  const place = numberOf(look, looks.items) + (duration ? ` · ${timesOf(look, 2)}` : "");
  return { kind: look.state, status: look.state === "uncoded" ? "Not coded" : statusOf(look), title, place };
}

const numberOf = (one, all) => `${all.indexOf(one) + 1} of ${all.length}`;
const timesOf = (one, decimals) => `${formatTime(one.start_s, decimals)} to ${formatTime(one.end_s, decimals)}`;

function statusOf(one) {
  const guessed = `${one.state === "unsure" ? "Unsure" : "Guess"}, ${percent(one.confidence)}`;
  return MARKS[one.state] + (isChecked(one) ? "Checked" : guessed);
}

function alternativesOf(state) {
  const { track, look, selected, draft } = state;
  if (track === "looks") {
    const isShown = (noun) => nounText(noun) === lookText(look);
    return answersFor(state).map(({ noun, confidence }) => ({
      text: nounText(noun),
      confidence,
      isShown: isShown(noun),
    }));
  }
  return ((!draft && selected?.guess?.alternatives) || []).map(({ label, confidence }) => ({
    text: labelText(label),
    confidence,
    isShown: sameLabel(label, selected.label),
  }));
}

function drawAlternatives(state, choose) {
  const alternatives = alternativesOf(state);
  const areGuesses = alternatives[0]?.confidence !== undefined;
  const rows = alternatives.map(({ text, confidence, isShown }, index) => {
    const button = element(
      "button",
      { disabled: !choose, onclick: () => choose(index), ariaCurrent: String(isShown) },
      choose ? element("kbd", {}, String(index + 1)) : null,
      element("span", { className: "spacer" }, text),
      areGuesses && meter(confidence),
      areGuesses && element("small", {}, percent(confidence)),
    );
    return element("li", {}, button);
  });
  byId("guesses-heading").textContent = areGuesses ? "kgtool's guesses" : "The codebook's first objects";
  byId("alternatives").replaceChildren(...rows);
  byId("guesses").hidden = rows.length === 0;
}
