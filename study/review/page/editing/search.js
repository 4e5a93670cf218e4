// Finds a phrase in all of the run's recordings, and opens the stretch that the person chooses.
import { formatTime, lengthOf } from "../model/time.js";
import { byId, element, jpegUrl } from "../views/dom.js";

/** Returns the command that opens the search. */
export function allowSearch(state, connection) {
  const [dialog, phrase, status, list] = ["search", "phrase", "search-status", "matches"].map(byId);
  let latest = 0;
  let hasAnswered = false;

  async function search(text) {
    const number = ++latest;
    list.replaceChildren();
    showStatus(hasAnswered ? "Searching…" : "Loading the model, and searching…", { isBusy: true });
    try {
      const { matches, notices } = await connection.search(text);
      hasAnswered = true;
      if (number !== latest) return;
      list.replaceChildren(...matches.map((match) => element("li", {}, matchButton(match, open))));
      const found = matches.length
        ? "The best match comes first. ↓ picks one, and Enter opens it."
        : "Nothing matches.";
      showStatus([found, ...notices].join(" "));
    } catch (error) {
      if (number === latest) showStatus(error.message, { isError: true });
    }
  }

  function showStatus(textContent, { isBusy = false, isError = false } = {}) {
    Object.assign(status, { textContent, className: isError ? "error" : "quiet" });
    byId("searching").hidden = !isBusy;
  }

  async function open({ position, start_s, end_s }) {
    dialog.close();
    if (position !== state.recording.position) await connection.open(position);
    state.seek(start_s);
    state.say(`“${phrase.value.trim()}”: ${formatTime(start_s, 1)} to ${formatTime(end_s, 1)}`);
  }

  phrase.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (phrase.value.trim()) search(phrase.value.trim());
  };
  dialog.onkeydown = (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const stops = [phrase, ...list.querySelectorAll("button")];
    stops[stops.indexOf(event.target) + direction]?.focus();
  };
  return {
    id: "search",
    keys: ["/"],
    title: "Search the study",
    run() {
      dialog.showModal();
      phrase.select();
    },
  };
}

function matchButton(match, open) {
  const { name, start_s, end_s, jpeg_base64 } = match;
  return element(
    "button",
    { title: name, onclick: () => open(match) },
    jpeg_base64 ? element("img", { src: jpegUrl(jpeg_base64), alt: "" }) : element("i", {}, "No picture"),
    element("span", { className: "name" }, element("bdi", {}, name)),
    element("small", {}, lengthOf(match) ? `${formatTime(start_s, 1)} to ${formatTime(end_s, 1)}` : ""),
  );
}
