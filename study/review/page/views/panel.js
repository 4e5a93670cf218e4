// The segment at the playhead: its label, its state, and what else kgtool thought that it might be.
import { isChecked, labelText, sameLabel } from "../model/coding.js";
import { formatTime } from "../model/time.js";
import { byId, element, meter, percent } from "./dom.js";
import { MARKS } from "./tracks.js";

/** `choose` is called with an alternative's index when it is clicked. Without it, alternatives are only shown. */
export function showPanel(state, choose) {
  state.on(["selected", "draft", "coding"], () => drawHeading(state));
  state.on(["time"], () => state.selected || drawHeading(state));
  state.on(["selected", "draft"], () => drawAlternatives(state.draft ? null : state.selected, choose));
}

function drawHeading(state) {
  const { kind, status, title, place = "" } = heading(state);
  Object.assign(byId("state"), { className: kind, textContent: status });
  byId("label").textContent = title;
  byId("place").textContent = place;
}

function heading({ selected, draft, coding, time, duration }) {
  if (draft) return { kind: "draft", status: "Not saved yet", title: "New segment", place: "Esc cancels" };
  if (!selected && coding.idleAt(time)) return { kind: "idle", status: "✓ Reviewed", title: "Nothing is done here" };
  if (!selected) return { kind: "gap", status: "Not reviewed", title: "No segment here" };
  const guessed = `${selected.state === "unsure" ? "Unsure" : "Guess"}, ${percent(selected.confidence)}`;
  const number = `${coding.segments.indexOf(selected) + 1} of ${coding.segments.length}`;
  return {
    kind: selected.state,
    status: MARKS[selected.state] + (isChecked(selected) ? "Checked" : guessed),
    title: labelText(selected.label),
    place: duration ? `${number} · ${formatTime(selected.start_s, 1)} to ${formatTime(selected.end_s, 1)}` : "",
  };
}

function drawAlternatives(segment, choose) {
  const rows = (segment?.guess?.alternatives ?? []).map(({ label, confidence }, index) => {
    const button = element(
      "button",
      { disabled: !choose, onclick: () => choose(index), ariaCurrent: String(sameLabel(label, segment.label)) },
      choose ? element("kbd", {}, String(index + 1)) : null,
      element("span", { className: "spacer" }, labelText(label)),
      meter(confidence),
      element("small", {}, percent(confidence)),
    );
    return element("li", {}, button);
  });
  byId("alternatives").replaceChildren(...rows);
  byId("guesses").hidden = rows.length === 0;
}
