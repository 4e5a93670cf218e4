// What the server has to say: whether edits are saved, whether it is learning, and what there is to watch.
import { byId, percent } from "../views/dom.js";

const LEARNING = {
  starting: "Getting ready to learn…",
  learning: "Learning…",
  ready: "Guesses up to date",
  off: "Learning is off",
};

export function showStatus(state, { isBlind }) {
  state.on(["unsaved", "lost"], () => {
    const [className, textContent] = state.lost
      ? ["lost", "Not connected"]
      : state.unsaved
        ? ["", "Saving…"]
        : ["saved", "✓ Saved"];
    Object.assign(byId("saving"), { className, textContent });
    Object.assign(byId("lost"), { hidden: !state.lost, textContent: state.lost ?? "" });
  });
  let told = "";
  state.on(["learning", "lost"], () => {
    const { state: stage, message = "" } = state.learning;
    Object.assign(byId("learning"), {
      textContent: LEARNING[stage],
      title: message ?? "",
      hidden: isBlind || Boolean(state.lost),
    });
    if (message && message !== told) state.say(`${LEARNING[stage]}. ${message}`);
    told = message;
  });
}

/** Keeps the player on the open recording's media. If the browser cannot play the original, a copy is asked for. */
export function showMedia(state, player, connection) {
  let failedUrl = null;
  const draw = () => state.media && player.show(screenFor(state.media, state.recording, failedUrl));
  state.on(["media"], draw);
  state.on(["recording", "lost"], () => (failedUrl = null));
  state.on(["recording"], () => {
    const { footage, problem } = state.recording;
    if (footage && problem) queueMicrotask(() => state.say(`The gaze cannot be shown. ${problem}`, { isError: true }));
  });
  player.onFailure = async (isBadFormat) => {
    failedUrl = state.media.url;
    draw();
    if (isBadFormat) await connection.askForCopy();
  };
}

function screenFor(media, recording, failedUrl) {
  if (media.kind === "none")
    return { note: { title: "The video is missing or cannot be read", text: recording.problem } };
  if (media.kind === "image") return { image: media.url };
  if (media.error) return { note: { title: "The video cannot be played", text: media.error } };
  if (media.kind === "copying") {
    const text = "Browsers cannot play this file as it is. The copy is made once, and the original is not changed.";
    return { note: { title: `Making a playable copy: ${percent(media.share_done)}`, text, share: media.share_done } };
  }
  if (media.url !== failedUrl) return { video: media.url };
  return {
    note: {
      title: "The video will not play",
      text: "Reload the page. If that does not help, try Chrome, Edge or Firefox.",
    },
  };
}
