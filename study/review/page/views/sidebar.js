// The study's recordings with their progress, and the open one's time per activity and per object.
import { activityOf } from "../model/coding.js";
import { byId, element, meter } from "./dom.js";

/** `open` is called with a recording's position when it is clicked. */
export function showSidebar(state, open) {
  const drawn = [];
  let folder = null;
  state.on(["recordings", "recording"], () => {
    state.recordings.forEach((recording, index) => {
      const isOpen = recording.position === state.recording?.position;
      const shown = `${recording.checked} ${recording.unchecked} ${recording.looks.checked} ${isOpen}`;
      if (drawn[index] === shown) return;
      drawn[index] = shown;
      folder ??= sharedFolder(state.recordings);
      const item = byId("recordings").children[index] ?? byId("recordings").appendChild(element("li"));
      item.replaceChildren(recordingButton(recording, folder, isOpen, open));
    });
    const finished = state.recordings.filter(isFinished).length;
    byId("study-progress").textContent = `${finished} of ${state.recordings.length} done`;
  });
  state.on(["recording"], () =>
    byId("recordings").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" }),
  );
  state.on(["looks"], () => drawTotals(byId("dwell"), state.looks.dwell()));
  state.on(["coding"], () => {
    drawTotals(byId("activities"), state.coding.totals(activityOf));
    drawTotals(
      byId("objects"),
      state.coding.totals((label) => label.noun),
    );
  });
}

const isFinished = ({ checked, unchecked, looks }) => checked + looks.checked > 0 && unchecked + looks.unchecked === 0;

/** The folder that all the recordings' names begin with, which says nothing about any of them. */
function sharedFolder(recordings) {
  const parts = recordings[0].name.split(/(?<=[/\\])/).slice(0, -1);
  while (!recordings.every(({ name }) => name.startsWith(parts.join("")))) parts.pop();
  return parts.join("");
}

function recordingButton(recording, folder, isOpen, open) {
  const { position, name, checked, unchecked, looks } = recording;
  const progress = (counts, noun, empty) => {
    const total = counts.checked + counts.unchecked;
    return total ? `${counts.unchecked ? "" : "✓ "}${counts.checked} of ${total} ${noun}` : empty;
  };
  return element(
    "button",
    { title: name, ariaCurrent: String(isOpen), onclick: () => open(position) },
    element("span", { className: "name" }, element("bdi", {}, name.slice(folder.length))),
    element("small", { className: "with-actions" }, progress(recording, "checked", "No segments")),
    element("small", { className: "with-looks" }, progress(looks, "fixations", "No fixations")),
    meter((checked + looks.checked) / (checked + unchecked + looks.checked + looks.unchecked || 1)),
  );
}

function drawTotals(table, totals) {
  const row = ([name, seconds]) =>
    element("tr", {}, element("td", {}, name), element("td", {}, `${seconds.toFixed(1)} s`));
  table.replaceChildren(...totals.map(row));
}
