// "Why": the reasons for the label that is shown, and never for one that it has replaced.
import { isChecked, labelText } from "../model/coding.js";
import { byId, element, percent } from "./dom.js";

/** Reasons are asked for only once the playhead has stayed in a segment for this long. */
const PAUSE_MS = 80;

/** `reasonsFor` gives a segment's `paragraphs` and `graph`, or null, or a promise of either. */
export function showReasons(state, reasonsFor) {
  let timer;
  state.on(["selected", "draft"], () => {
    const segment = state.draft ? null : state.selected;
    clearTimeout(timer);
    byId("reasons").hidden = !segment;
    if (!segment) return;
    draw(origin(segment));
    if (!segment.is_as_guessed) return;
    timer = setTimeout(async () => {
      const reasons = await reasonsFor(segment);
      if (segment !== state.selected) return;
      draw(
        [...origin(segment), ...(reasons?.paragraphs ?? ["The reasons for this guess are no longer at hand."])],
        reasons?.graph,
      );
    }, PAUSE_MS);
  });
}

/** Says where a label came from, unless it is simply kgtool's guess. */
function origin(segment) {
  const best = segment.guess?.alternatives[0];
  const checked = isChecked(segment) ? [`Checked by ${segment.coder}.`] : [];
  if (segment.is_as_guessed) return checked;
  const whose = isChecked(segment) ? checked : ["A person set its times, and its label is from an earlier guess."];
  const guessed = best ? [`kgtool had guessed “${labelText(best.label)}” (${percent(best.confidence)}).`] : [];
  return [[...whose, ...guessed].join(" ")];
}

function draw(paragraphs, graph) {
  byId("why").replaceChildren(...paragraphs.map((text) => element("p", {}, text)));
  byId("show-graph").hidden = !graph;
  byId("show-graph").onclick = () => {
    byId("graph").querySelector("img").src = `data:image/svg+xml,${encodeURIComponent(graph)}`;
    byId("graph").showModal();
  };
}
